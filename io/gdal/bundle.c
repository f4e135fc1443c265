// Tells the GDAL of a wheel where its drivers and data are. That copy is hsicov's alone, so its settings
// reach no other library, as variables of the environment would. They also override those variables, which
// speak of another GDAL or PROJ.
#include "base/module.h"
#include "base/numbers.h"

#include <cpl_conv.h>
#include <ogr_srs_api.h>
#include <unistd.h>

// curl looks for certificates only where it was built. The system's come first, as a site may add its own.
static void find_certificates(void)
{
    static const char *const files[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"};
    char path[PATH_MAX];
    const char *found = module_find_file("bundle/cacert.pem", path) ? path : NULL;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (access(files[i], R_OK) == 0)
            found = files[i];
    // GDAL asks for this option last, so a user's CURL_CA_BUNDLE still counts.
    if (!CPLGetConfigOption("SSL_CERT_FILE", NULL))
        CPLSetConfigOption("SSL_CERT_FILE", found);
}

__attribute__((constructor)) static void use_bundle(void)
{
    char path[PATH_MAX];
    if (module_find_file("bundle/plugins", path))
        CPLSetConfigOption("GDAL_DRIVER_PATH", path);
    if (module_find_file("bundle/gdal", path))
        CPLSetConfigOption("GDAL_DATA", path);
    if (module_find_file("bundle/proj", path))
        OSRSetPROJSearchPaths((const char *[]){path, NULL});
    find_certificates();
}

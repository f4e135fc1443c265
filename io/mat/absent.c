// Takes the place of mat5.c in a build without libmatio.
#include "io/mat/mat5.h"

#include "base/module.h"

bool mat5_open(FileSource *opened, Error *error)
{
    return FAIL(error, STATUS_FILE,
                "%s: is a MATLAB 5 file, and hsicov was built without libmatio; save the file with -v7.3, "
                "or " HOW_TO_GET("libmatio-dev"),
                opened->source.cube.path);
}

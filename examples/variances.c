// Prints each band's mean and variance over all the cubes named.
//
//     cc variances.c $(pkg-config --cflags --libs hsicov) -o variances
#include <hsicov.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int print_bands(hsicov *handle)
{
    int64_t bands = 0, groups = 0;
    int error = hsicov_shape(handle, &bands, &groups);
    if (error)
        return error;
    const size_t size = (size_t)bands;
    double *mean = calloc(size * (size + 1) + 1, sizeof *mean);
    if (!mean)
        return HSICOV_ERROR_MEMORY;
    double *covariance = mean + size;
    error = hsicov_mean(handle, 0, mean, size);
    if (!error)
        error = hsicov_matrix(handle, 0, covariance, size * size);
    for (int64_t band = 0; !error && band < bands; band++)
        printf("%" PRId64 " %.17g %.17g\n", band + 1, mean[band], covariance[band * bands + band]);
    free(mean);
    return error;
}

int main(int argc, char **argv)
{
    hsicov *handle = hsicov_new();
    if (!handle)
        return HSICOV_ERROR_MEMORY;
    int error = hsicov_set(handle, "memory", "64M");
    for (int i = 1; !error && i < argc; i++)
        error = hsicov_scan(handle, argv[i]);
    if (!error)
        error = print_bands(handle);
    if (error)
        fprintf(stderr, "%s: %s\n", hsicov_strerror(error), hsicov_message(handle));
    hsicov_free(handle);
    return error;
}

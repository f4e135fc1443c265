// Takes the place of mat5.c in a build without libmatio.
#include "io/mat/mat5.h"

bool mat5_open(FileSource *opened, Error *error)
{
    return FAIL(error, STATUS_FILE,
                "%s: is a MATLAB 5 file, and hsicov was built without libmatio; build it with that library, "
                "or save the file with -v7.3",
                opened->source.cube.path);
}

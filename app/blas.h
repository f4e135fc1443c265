#pragma once

// Sets OpenBLAS up for a program whose own threads call it. Call it first. The library leaves this to its
// host.
void blas_set_up(void);

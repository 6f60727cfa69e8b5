// Makes the matrix routines of BLAS sleep in proportion to their arithmetic, as if each rank had a slow core to itself.
// That shows a library's own order of waiting on a machine with fewer cores than ranks. The results stay the same.
//
//   cc -shared -fPIC slow_blas.c -o slow_blas.so -ldl
//   LD_PRELOAD=$PWD/slow_blas.so ./cholesky.sh
#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>

static const double operations_per_microsecond = 50;

// Fortran passes every argument by address. These routines read only the first letter of a string, so its length can be left out.
#define SLOWED(name, parameters, arguments, operations)             \
	void name parameters {                                          \
		static void(*real) parameters;                              \
		if (!real) real = (void(*) parameters)dlsym(RTLD_NEXT, #name); \
		real arguments;                                             \
		usleep((operations) / operations_per_microsecond);          \
	}

SLOWED(dgemm_, (char *ta, char *tb, int *m, int *n, int *k, double *alpha, double *a, int *lda, double *b, int *ldb, double *beta, double *c, int *ldc),
	(ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc), 2.0 * *m * *n * *k)
SLOWED(dsyrk_, (char *uplo, char *t, int *n, int *k, double *alpha, double *a, int *lda, double *beta, double *c, int *ldc),
	(uplo, t, n, k, alpha, a, lda, beta, c, ldc), 1.0 * *n * *n * *k)
SLOWED(dtrsm_, (char *side, char *uplo, char *t, char *diag, int *m, int *n, double *alpha, double *a, int *lda, double *b, int *ldb),
	(side, uplo, t, diag, m, n, alpha, a, lda, b, ldb), 1.0 * *m * *n * (*side == 'L' ? *m : *n))

#!/usr/bin/env bash
# Records ScaLAPACK's Cholesky factorisation in the current folder, then reports on it and animates it.
# On Debian and Ubuntu the package scalapack-mpi-test has the program.
#
# usage: cholesky.sh [SIDE of the grid of ranks, 4] [ORDER of the matrix, 1536]
set -euo pipefail

side=${1:-4} order=${2:-1536}
program=$(echo /usr/lib/*/scalapack/openmpi-tests/xdllt)
cat >LLT.dat <<INPUT
'Cholesky'
'for oriel trace'
'LLT.out'  output file
6          output device: the screen
'L'        triangle
1          matrix sizes
$order
1          block sizes
64
1          numbers of right-hand sides
1
1          their block sizes
1
1          grids
$side
$side
3.0        threshold of the residual
F          estimate the condition number
INPUT
oriel trace record -o cholesky.trace -- mpirun.openmpi --oversubscribe -np $((side * side)) "$program"
oriel trace report cholesky.trace
oriel trace render cholesky.trace -o cholesky.gif --hide setup --size 720x405 --frames 60 --fps 10
if ((side <= 8)); then oriel trace render cholesky.trace -o cholesky.png --timeline --size 1100x480; fi

#!/usr/bin/env bash
# Records ScaLAPACK's Cholesky factorisation on a 4×4 grid of ranks, in the current folder, then reports on it
# and animates it. On Debian and Ubuntu the package scalapack-mpi-test has the program.
set -euo pipefail

program=$(echo /usr/lib/*/scalapack/openmpi-tests/xdllt)
cat >LLT.dat <<'INPUT'
'Cholesky'
'for oriel trace'
'LLT.out'  output file
6          output device: the screen
'L'        triangle
1          matrix sizes
1536
1          block sizes
64
1          numbers of right-hand sides
1
1          their block sizes
1
1          grids
4
4
3.0        threshold of the residual
F          estimate the condition number
INPUT
oriel trace record -o cholesky.trace -- mpirun.openmpi --oversubscribe -np 16 "$program"
oriel trace report cholesky.trace
oriel trace render cholesky.trace -o cholesky.gif --hide setup --size 720x405 --frames 60 --fps 10

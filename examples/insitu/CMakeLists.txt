# cmake -S . -B build -DCMAKE_PREFIX_PATH=ORIEL_PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(oriel_examples C Fortran)

find_package(MPI REQUIRED)
find_package(oriel REQUIRED)

add_executable(grayscott grayscott.c)
target_link_libraries(grayscott oriel::oriel MPI::MPI_C)

add_executable(ripples ripples.f90)
target_link_libraries(ripples oriel::fortran_mpi MPI::MPI_Fortran)

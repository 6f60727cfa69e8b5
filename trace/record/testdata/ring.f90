! A ring through each of Fortran's three interfaces, which take different ways into MPI. The comments give the call sites.
subroutine oldest_ring(next, previous)
  include 'mpif.h'
  integer :: next, previous, error, values(3) = 0
  call MPI_Sendrecv_replace(values, 3, MPI_INTEGER, next, 3, previous, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error) ! MPI_Sendrecv_replace oldest_ring
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values, 1, MPI_INTEGER, MPI_COMM_WORLD, error) ! MPI_Allgather oldest_ring
end subroutine

subroutine old_ring(next, previous)
  use mpi
  integer :: next, previous, requests(2), error
  double precision :: out(8) = 0, in(8)
  call MPI_Irecv(in, 8, MPI_DOUBLE_PRECISION, previous, 1, MPI_COMM_WORLD, requests(1), error) ! MPI_Irecv old_ring
  call MPI_Isend(out, 8, MPI_DOUBLE_PRECISION, next, 1, MPI_COMM_WORLD, requests(2), error) ! MPI_Isend old_ring
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error) ! MPI_Waitall old_ring
  call MPI_Barrier(MPI_COMM_WORLD, error) ! MPI_Barrier old_ring
end subroutine

program ring
  use mpi_f08
  integer :: rank, ranks, out(5) = 0, in(5)
  type(MPI_Request) :: request
  call MPI_Init() ! MPI_Init ring
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call oldest_ring(modulo(rank + 1, ranks), modulo(rank - 1, ranks))
  call old_ring(modulo(rank + 1, ranks), modulo(rank - 1, ranks))
  call MPI_Irecv(in, 5, MPI_INTEGER, modulo(rank - 1, ranks), 2, MPI_COMM_WORLD, request) ! MPI_Irecv ring
  call MPI_Send(out, 5, MPI_INTEGER, modulo(rank + 1, ranks), 2, MPI_COMM_WORLD) ! MPI_Send ring
  call MPI_Wait(request, MPI_STATUS_IGNORE) ! MPI_Wait ring
  call MPI_Allreduce(MPI_IN_PLACE, rank, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD) ! MPI_Allreduce ring
  call MPI_Barrier(MPI_COMM_WORLD) ! MPI_Barrier ring
  call MPI_Finalize() ! MPI_Finalize ring
end program

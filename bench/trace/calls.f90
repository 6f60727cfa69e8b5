! calls.c in Fortran, whose calls go through a binding, so that finding their sites takes more.
program calls
  use mpi
  implicit none
  integer, parameter :: batches = 10, iterations = 100000, calls_each = 3
  double precision :: out = 1, in, start, finish, best = 1e9
  integer :: request, error, batch, i
  call MPI_Init(error)
  do batch = 1, batches
    call cpu_time(start)
    do i = 1, iterations
      call MPI_Irecv(in, 1, MPI_DOUBLE_PRECISION, 0, 1, MPI_COMM_WORLD, request, error)
      call MPI_Send(out, 1, MPI_DOUBLE_PRECISION, 0, 1, MPI_COMM_WORLD, error)
      call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    end do
    call cpu_time(finish)
    best = min(best, finish - start)
  end do
  print '(a, f0.1)', 'ns_per_call ', best * 1e9 / (iterations * calls_each)
  call MPI_Finalize(error)
end program

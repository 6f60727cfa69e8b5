! Waves from two sources in a square tank, with a frequency and a damping that can be steered.
!
!   mpirun -np 2 ripples [POINTS [STEPS [DUMP]]]
!
! The tank is cut into strips along y. STEPS = 0 runs for good. DUMP is a raw file for the last step.
program ripples
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use mpi
  use oriel
  use oriel_mpi
  implicit none

  type(oriel_simulation) :: o
  real(real32), allocatable :: height(:, :), speed(:, :)
  real(real64) :: phase = 0
  integer :: comm, rank, ranks, level, error, n, steps, step, first, last
  logical :: wanted

  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, error)
  call oriel_start_world(o, 'ripples', comm)
  call oriel_declare(o, 'frequency', 0.2_real64, 0.05_real64, 0.5_real64)
  call oriel_declare(o, 'damping', 0.004_real64, 0.0_real64, 0.05_real64)

  call MPI_Comm_rank(comm, rank, error)
  call MPI_Comm_size(comm, ranks, error)
  n = argument(1, 400)
  steps = argument(2, 0)
  first = n*rank/ranks + 1
  last = n*(rank + 1)/ranks
  allocate (height(0:n + 1, first - 1:last + 1), speed(n, first:last), source=0.0_real32)

  if (steps > 0) call oriel_declare_last_step(o, steps)
  step = 0
  do while (steps == 0 .or. step < steps)
    step = step + 1
    call advance(oriel_parameter(o, 'frequency'), real(oriel_parameter(o, 'damping'), real32))
    call oriel_begin_step(o, step, real(step, real64), wanted)
    if (wanted) call oriel_publish_block(o, 'tank', oriel_grid(points=[n, n, 1]), 'height', height(1:n, first:last), &
                                         first=[1, first])
    call oriel_publish_scalar(o, 'height near the wall', real(height(n/2, first), real64))
    call oriel_end_step(o)
  end do

  if (command_argument_count() >= 3) call dump()
  call oriel_stop(o)
  call MPI_Finalize(error)

contains

  integer function argument(position, fallback)
    integer, intent(in) :: position, fallback
    character(32) :: text
    argument = fallback
    call get_command_argument(position, text)
    if (text /= '') read (text, *) argument
  end function

  subroutine advance(frequency, damping)
    real(real64), intent(in) :: frequency
    real(real32), intent(in) :: damping
    integer :: below, above, row
    below = merge(MPI_PROC_NULL, rank - 1, rank == 0)
    above = merge(MPI_PROC_NULL, rank + 1, rank == ranks - 1)
    call MPI_Sendrecv(height(:, last), n + 2, MPI_REAL4, above, 0, height(:, first - 1), n + 2, MPI_REAL4, below, 0, &
                      comm, MPI_STATUS_IGNORE, error)
    call MPI_Sendrecv(height(:, first), n + 2, MPI_REAL4, below, 0, height(:, last + 1), n + 2, MPI_REAL4, above, 0, &
                      comm, MPI_STATUS_IGNORE, error)
    speed = (1 - damping)*speed + 0.25*(height(0:n - 1, first:last) + height(2:n + 1, first:last) + &
                                        height(1:n, first - 1:last - 1) + height(1:n, first + 1:last + 1) - &
                                        4*height(1:n, first:last))
    height(1:n, first:last) = height(1:n, first:last) + speed
    phase = phase + frequency
    row = 2*n/5
    if (row >= first .and. row <= last) height([2*n/5, 3*n/5], row) = real(sin(phase), real32)
  end subroutine

  subroutine dump()
    character(4096) :: path
    integer :: turn, unit
    call get_command_argument(3, path)
    do turn = 0, ranks - 1
      if (turn == rank) then
        open (newunit=unit, file=path, access='stream', position=merge('rewind', 'append', turn == 0))
        write (unit) height(1:n, first:last)
        endfile (unit)
        close (unit)
      end if
      call MPI_Barrier(comm, error)
    end do
  end subroutine

end program

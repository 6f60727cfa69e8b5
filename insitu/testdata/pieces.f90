! Publishes particles and a mesh from one process, and gives up in the way that LAMMPS does: through MPI_Finalize.
program pieces
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi
  use oriel
  use oriel_mpi
  implicit none
  type(oriel_simulation) :: o
  real(real64), target :: x(3, 4) = reshape([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1], [3, 4]), rows(4, 3)
  integer, target :: owner(1) = 7
  integer :: comm, status, step

  call MPI_Init(status)
  call oriel_start_world(o, 'pieces', comm)
  rows = transpose(x)
  do step = 1, 6 ! more than the buffer holds, so oriel has taken the first
    call oriel_begin_step(o, step, 0.0_real64)
    call oriel_publish_mesh(o, 'tet', oriel_field('', x, 1), oriel_tetrahedron, reshape([1, 2, 3, 4], [4, 1]), &
                            [oriel_field('owner', owner, on_cells=.true.)], status)
    if (status /= 0) error stop 3
    call oriel_publish_particles(o, 'dust', oriel_field('', rows, 2), [oriel_field('z', x(3, :))], status)
    if (status /= 0) error stop 4
    call oriel_publish_particles(o, 'dust', oriel_field('', rows, 2), [oriel_field('z', x(:, 1))], status)
    if (status /= -1 .or. index(oriel_error(o), 'each point') == 0) error stop 5
    call oriel_end_step(o)
  end do
  call MPI_Finalize(status)
end program

! Publishes particles and a mesh from one process, and gives up in the way that LAMMPS does: through MPI_Finalize.
program pieces
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use mpi
  use oriel
  use oriel_mpi
  implicit none
  type :: atom
    real(real64) :: mass, charge
  end type
  type(oriel_simulation) :: o
  type(atom) :: atoms(4) = [atom(9, 1), atom(9, 2), atom(9, 3), atom(9, 4)]
  real(real64) :: x(3, 4) = reshape([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1], [3, 4])
  real(real32), allocatable :: shifted(:)
  integer :: comm, status, step

  call MPI_Init(status)
  call oriel_start_world(o, 'pieces', comm)
  allocate (shifted(-2:1), source=[10.0, 20.0, 30.0, 40.0])
  do step = 1, 6 ! more than the buffer holds, so oriel has taken the first
    call oriel_begin_step(o, step, 0.0_real64)
    call oriel_publish_mesh(o, 'tet', x, oriel_tetrahedron, reshape([1, 2, 3, 4], [4, 1]))
    call oriel_publish_field(o, 'owner', [7_int64], on_cells=.true., status=status)
    if (status /= 0) error stop 3
    call oriel_publish_mesh(o, 'tet', x + 1, oriel_polyhedron, &
                            reshape([4, 3, 1, 2, 3, 3, 1, 2, 4, 3, 2, 3, 4, 3, 3, 1, 4, 0, 0], [19, 1]))
    call oriel_publish_field(o, 'owner', [9_int64], on_cells=.true., status=status)
    if (status /= 0) error stop 6
    call oriel_publish_mesh(o, 'tet', x, oriel_hexahedron, reshape([1, 2, 3, 4], [4, 1]))
    call oriel_publish_field(o, 'owner', [8], on_cells=.true., status=status)
    if (status /= -1) error stop 4

    ! The compiler makes temporary copies of the first three.
    call oriel_publish_particles(o, 'dust', real(transpose(x), real32), component_axis=2)
    call oriel_publish_field(o, 'charge', atoms%charge)
    call oriel_publish_field(o, 'v', 5*x(:, 4:1:-1))
    call oriel_publish_field(o, 'shifted', shifted)
    call oriel_publish_field(o, 'z', x(:, 1), status=status)
    if (status /= -1 .or. index(oriel_error(o), 'z has 3 values') == 0) error stop 5
    call oriel_end_step(o)
  end do
  call MPI_Finalize(status)
end program

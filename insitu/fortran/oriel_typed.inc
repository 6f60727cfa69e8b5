! The calls that take an array. oriel.F90 includes this once for each numeric type, which it calls NUMBER.
!
! An array is read within the call that gets it. Keeping its address for longer would be wrong, since compilers
! pass a temporary copy of an expression, and some do so of a component such as atoms%charge.
  private
  public :: oriel_publish_block, oriel_publish_particles, oriel_publish_mesh, oriel_publish_field

  interface oriel_publish_block
    module procedure block_of
  end interface

  interface oriel_publish_particles
    module procedure particles_at
  end interface

  interface oriel_publish_mesh
    module procedure mesh_at
  end interface

  interface oriel_publish_field
    module procedure field_of
  end interface

contains

  ! One field on a box of a grid. first is the grid's index, along each axis, of the first sample; it is 1 by
  ! default. component_axis is the dimension that runs over a vector's components, if there is one.
  ! With a level, of which 0 is the coarsest, the data set is an adaptive grid, and grid is as fine as that level.
  subroutine block_of(o, set, grid, name, values, first, component_axis, on_cells, status, level)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: set, name
    type(oriel_grid), intent(in) :: grid
    NUMBER, intent(in), target :: values(..)
    integer, intent(in), optional :: first(:), component_axis, level
    logical, intent(in), optional :: on_cells
    integer, intent(out), optional :: status
    call report(publish_block(o, set, grid, name, layout_of(values), first, component_axis, on_cells, level), status)
  end subroutine

  ! Particles at values(:, i), or at values(i, :) if component_axis is 2.
  subroutine particles_at(o, set, values, component_axis, status)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: set
    NUMBER, intent(in), target :: values(:, :)
    integer, intent(in), optional :: component_axis
    integer, intent(out), optional :: status
    call report(publish_particles(o, set, layout_of(values), component_axis), status)
  end subroutine

  ! A piece of a mesh, with points as for particles. connectivity(:, i) is the corners of cell i.
  ! For a polyhedron it is the number of faces, then each face's number of corners and its corners, and then any padding.
  ! For several shapes, publish a piece for each.
  subroutine mesh_at(o, set, values, cell_shape, connectivity, component_axis, status)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: set
    NUMBER, intent(in), target :: values(:, :)
    integer, intent(in) :: cell_shape
    integer(c_int32_t), intent(in), target :: connectivity(:, :)
    integer, intent(in), optional :: component_axis
    integer, intent(out), optional :: status
    call report(publish_mesh(o, set, layout_of(values), cell_shape, connectivity, component_axis), status)
  end subroutine

  ! A field of the particles or the piece of a mesh that was published last. A vector is laid out as positions are.
  subroutine field_of(o, name, values, component_axis, on_cells, status)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: name
    NUMBER, intent(in), target :: values(..)
    integer, intent(in), optional :: component_axis
    logical, intent(in), optional :: on_cells
    integer, intent(out), optional :: status
    call report(publish_field(o, name, layout_of(values), component_axis, on_cells), status)
  end subroutine

  ! Fortran does not tell an array's strides, but the addresses of its first element and of its neighbours do.
  ! The standard has the bounds start at 1 here, but gfortran keeps those of the caller's array.
  type(layout) function layout_of(values) result(a)
    NUMBER, intent(in), target :: values(..)
    integer :: i(4), n(4)
    a = layout(type=type_code, rank=rank(values))
    if (a%rank > 4) return
    a%extent(:a%rank) = shape(values, c_int64_t)
    if (any(a%extent == 0)) return
    n = merge(1, 0, a%extent > 1)
    select rank (v => values)
    rank (1)
      i(:1) = lbound(v)
      a%places(:1) = [c_loc(v(i(1))), c_loc(v(i(1) + n(1)))]
    rank (2)
      i(:2) = lbound(v)
      a%places(:2) = [c_loc(v(i(1), i(2))), c_loc(v(i(1) + n(1), i(2))), c_loc(v(i(1), i(2) + n(2)))]
    rank (3)
      i(:3) = lbound(v)
      a%places(:3) = [c_loc(v(i(1), i(2), i(3))), c_loc(v(i(1) + n(1), i(2), i(3))), &
                      c_loc(v(i(1), i(2) + n(2), i(3))), c_loc(v(i(1), i(2), i(3) + n(3)))]
    rank (4)
      i = lbound(v)
      a%places = [c_loc(v(i(1), i(2), i(3), i(4))), &
                  c_loc(v(i(1) + n(1), i(2), i(3), i(4))), c_loc(v(i(1), i(2) + n(2), i(3), i(4))), &
                  c_loc(v(i(1), i(2), i(3) + n(3), i(4))), c_loc(v(i(1), i(2), i(3), i(4) + n(4)))]
    end select
  end function
#undef NUMBER

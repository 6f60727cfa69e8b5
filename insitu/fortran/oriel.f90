! liboriel for Fortran 2018. Compile this file with the simulation. docs/insitu.md is the manual.
!
! Arrays are passed as they are. A section such as u(1:nx, 1:ny, 1:nz) leaves the ghosts out, and is not
! copied on the way. Indexes count from 1. A refused call changes nothing, and sets status, if given, to -1.
module oriel
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: oriel_simulation, oriel_group, oriel_grid, oriel_array, oriel_field
  public :: oriel_start, oriel_stop, oriel_declare, oriel_parameter, oriel_begin_step, oriel_end_step, oriel_error
  public :: oriel_publish_block, oriel_publish_particles, oriel_publish_mesh, oriel_publish_scalar

  integer, parameter, public :: oriel_line = 3, oriel_triangle = 5, oriel_quad = 9, oriel_tetrahedron = 10, &
                                oriel_hexahedron = 12, oriel_wedge = 13, oriel_pyramid = 14
  integer(c_int), parameter :: int32_code = 5, int64_code = 7, float32_code = 9, float64_code = 10

  type :: oriel_simulation
    type(c_ptr), private :: handle = c_null_ptr
  end type

  type, bind(c) :: oriel_group
    integer(c_int) :: rank = 0, size = 1
    type(c_funptr) :: combine = c_null_funptr
    integer(c_int) :: communicator = 0, shares_world = 0, world = 0
  end type

  ! For a rectilinear grid, set coordinates(axis) to the c_loc of that axis's real(c_double) positions.
  type, bind(c) :: oriel_grid
    integer(c_int64_t) :: points(3) = 1
    real(c_double) :: origin(3) = 0, spacing(3) = 1
    type(c_ptr) :: coordinates(3) = c_null_ptr
  end type

  ! Made by oriel_field. It points into the array, which must have the TARGET attribute or be a pointer's target.
  type :: oriel_array
    private
    character(kind=c_char) :: name(65) = c_null_char
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: type = 0
    logical :: on_cells = .false.
    integer :: rank = 0, component_axis = 0
    integer(c_int64_t) :: extent(4) = 1, stride(4) = 0
  end type

  type, bind(c) :: c_array
    type(c_ptr) :: name = c_null_ptr, data = c_null_ptr
    integer(c_int) :: type = 0, components = 1, on_cells = 0
    integer(c_int64_t) :: stride(3) = 0, component_stride = 0
    type(c_ptr) :: separate = c_null_ptr
  end type

  type, bind(c) :: c_block
    integer(c_int64_t) :: start(3) = 0, size(3) = 1, ghosts_before(3) = 0, ghosts_after(3) = 0
  end type

  type, bind(c) :: c_mesh
    integer(c_int64_t) :: points = 0, cells = 0
    type(c_array) :: positions
    type(c_ptr) :: connectivity = c_null_ptr, offsets = c_null_ptr, shapes = c_null_ptr
    integer(c_int) :: shape = 0, index_type = int32_code, first_index = 1
  end type

  ! oriel_field(name, values [, component_axis] [, on_cells]) describes an array of up to four dimensions.
  ! component_axis is the dimension that runs over a vector's components, if there is one.
  interface oriel_field
    module procedure field_float32, field_float64, field_int32, field_int64
  end interface

  interface oriel_declare
    module procedure declare_real, declare_integer
  end interface

  interface oriel_begin_step
    module procedure begin_step_32, begin_step_64
  end interface

  interface
    type(c_ptr) function c_start(name, group) bind(c, name='oriel_start')
      import
      character(kind=c_char), intent(in) :: name(*)
      type(oriel_group), intent(in), optional :: group
    end function
    subroutine c_stop(o) bind(c, name='oriel_stop')
      import
      type(c_ptr), value :: o
    end subroutine
    integer(c_int) function c_declare(o, name, initial, low, high) bind(c, name='oriel_declare')
      import
      type(c_ptr), value :: o
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: initial, low, high
    end function
    integer(c_int) function c_declare_integer(o, name, initial, low, high) bind(c, name='oriel_declare_integer')
      import
      type(c_ptr), value :: o
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: initial, low, high
    end function
    real(c_double) function c_parameter(o, name) bind(c, name='oriel_parameter')
      import
      type(c_ptr), value :: o
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function c_begin_step(o, step, time) bind(c, name='oriel_begin_step')
      import
      type(c_ptr), value :: o
      integer(c_int64_t), value :: step
      real(c_double), value :: time
    end function
    integer(c_int) function c_end_step(o) bind(c, name='oriel_end_step')
      import
      type(c_ptr), value :: o
    end function
    integer(c_int) function c_publish_scalar(o, name, number) bind(c, name='oriel_publish_scalar')
      import
      type(c_ptr), value :: o
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: number
    end function
    integer(c_int) function c_publish_block(o, set, grid, part, field) bind(c, name='oriel_publish_block')
      import
      type(c_ptr), value :: o
      character(kind=c_char), intent(in) :: set(*)
      type(oriel_grid), intent(in) :: grid
      type(c_block), intent(in) :: part
      type(c_array), intent(in) :: field
    end function
    integer(c_int) function c_publish_particles(o, set, number, positions, fields, field_count) &
      bind(c, name='oriel_publish_particles')
      import
      type(c_ptr), value :: o
      character(kind=c_char), intent(in) :: set(*)
      integer(c_int64_t), value :: number
      type(c_array), intent(in) :: positions, fields(*)
      integer(c_int), value :: field_count
    end function
    integer(c_int) function c_publish_mesh(o, set, mesh, fields, field_count) bind(c, name='oriel_publish_mesh')
      import
      type(c_ptr), value :: o
      character(kind=c_char), intent(in) :: set(*)
      type(c_mesh), intent(in) :: mesh
      type(c_array), intent(in) :: fields(*)
      integer(c_int), value :: field_count
    end function
    integer(c_int64_t) function c_connectivity_length(mesh) bind(c, name='oriel_connectivity_length')
      import
      type(c_mesh), intent(in) :: mesh
    end function
    integer(c_int) function c_reject(o, why) bind(c, name='oriel_reject')
      import
      type(c_ptr), value :: o
      character(kind=c_char), intent(in) :: why(*)
    end function
    type(c_ptr) function c_error(o) bind(c, name='oriel_error')
      import
      type(c_ptr), value :: o
    end function
    integer(c_size_t) function c_length(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  function text(name)
    character(*), intent(in) :: name
    character(len_trim(name) + 1, kind=c_char) :: text
    text = trim(name)//c_null_char
  end function

  subroutine report(code, status)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status
    if (present(status)) status = code
  end subroutine

  ! Without a group the simulation is one process. The module oriel_mpi starts MPI programs.
  subroutine oriel_start(o, name, group)
    type(oriel_simulation), intent(out) :: o
    character(*), intent(in) :: name
    type(oriel_group), intent(in), optional :: group
    o%handle = c_start(text(name), group)
  end subroutine

  subroutine oriel_stop(o)
    type(oriel_simulation), intent(inout) :: o
    call c_stop(o%handle)
    o%handle = c_null_ptr
  end subroutine

  function oriel_error(o) result(why)
    type(oriel_simulation), intent(in) :: o
    character(:), allocatable :: why
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_error(o%handle), letters, [c_length(c_error(o%handle))])
    why = transfer(letters, repeat(' ', size(letters)))
  end function

  subroutine declare_real(o, name, initial, low, high, status)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: name
    real(c_double), intent(in) :: initial, low, high
    integer, intent(out), optional :: status
    call report(c_declare(o%handle, text(name), initial, low, high), status)
  end subroutine

  subroutine declare_integer(o, name, initial, low, high, status)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: initial, low, high
    integer, intent(out), optional :: status
    call report(c_declare_integer(o%handle, text(name), initial, low, high), status)
  end subroutine

  real(c_double) function oriel_parameter(o, name)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: name
    oriel_parameter = c_parameter(o%handle, text(name))
  end function

  ! A subroutine, since a compiler may leave out a call of a function.
  subroutine begin_step_64(o, step, time, wanted)
    type(oriel_simulation), intent(in) :: o
    integer(c_int64_t), intent(in) :: step
    real(c_double), intent(in) :: time
    logical, intent(out), optional :: wanted
    integer(c_int) :: answer
    answer = c_begin_step(o%handle, step, time)
    if (present(wanted)) wanted = answer /= 0
  end subroutine

  subroutine begin_step_32(o, step, time, wanted)
    type(oriel_simulation), intent(in) :: o
    integer(c_int32_t), intent(in) :: step
    real(c_double), intent(in) :: time
    logical, intent(out), optional :: wanted
    call begin_step_64(o, int(step, c_int64_t), time, wanted)
  end subroutine

  subroutine oriel_end_step(o, changed)
    type(oriel_simulation), intent(in) :: o
    logical, intent(out), optional :: changed
    integer(c_int) :: answer
    answer = c_end_step(o%handle)
    if (present(changed)) changed = answer /= 0
  end subroutine

  subroutine oriel_publish_scalar(o, name, number, status)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: name
    real(c_double), intent(in) :: number
    integer, intent(out), optional :: status
    call report(c_publish_scalar(o%handle, text(name), number), status)
  end subroutine

  type(oriel_array) function field_float32(name, values, component_axis, on_cells) result(a)
    character(*), intent(in) :: name
    real(c_float), intent(in), target :: values(..)
    integer, intent(in), optional :: component_axis
    logical, intent(in), optional :: on_cells
    a = describe(name, shape(values, c_int64_t), float32_code, component_axis, on_cells)
    if (size(values) == 0) return
    select rank (values)
    rank (1); call locate(a, [c_loc(values(1)), c_loc(values(second(a, 1)))])
    rank (2); call locate(a, [c_loc(values(1, 1)), c_loc(values(second(a, 1), 1)), c_loc(values(1, second(a, 2)))])
    rank (3); call locate(a, [c_loc(values(1, 1, 1)), c_loc(values(second(a, 1), 1, 1)), &
                              c_loc(values(1, second(a, 2), 1)), c_loc(values(1, 1, second(a, 3)))])
    rank (4); call locate(a, [c_loc(values(1, 1, 1, 1)), c_loc(values(second(a, 1), 1, 1, 1)), &
                              c_loc(values(1, second(a, 2), 1, 1)), c_loc(values(1, 1, second(a, 3), 1)), &
                              c_loc(values(1, 1, 1, second(a, 4)))])
    end select
  end function

  type(oriel_array) function field_float64(name, values, component_axis, on_cells) result(a)
    character(*), intent(in) :: name
    real(c_double), intent(in), target :: values(..)
    integer, intent(in), optional :: component_axis
    logical, intent(in), optional :: on_cells
    a = describe(name, shape(values, c_int64_t), float64_code, component_axis, on_cells)
    if (size(values) == 0) return
    select rank (values)
    rank (1); call locate(a, [c_loc(values(1)), c_loc(values(second(a, 1)))])
    rank (2); call locate(a, [c_loc(values(1, 1)), c_loc(values(second(a, 1), 1)), c_loc(values(1, second(a, 2)))])
    rank (3); call locate(a, [c_loc(values(1, 1, 1)), c_loc(values(second(a, 1), 1, 1)), &
                              c_loc(values(1, second(a, 2), 1)), c_loc(values(1, 1, second(a, 3)))])
    rank (4); call locate(a, [c_loc(values(1, 1, 1, 1)), c_loc(values(second(a, 1), 1, 1, 1)), &
                              c_loc(values(1, second(a, 2), 1, 1)), c_loc(values(1, 1, second(a, 3), 1)), &
                              c_loc(values(1, 1, 1, second(a, 4)))])
    end select
  end function

  type(oriel_array) function field_int32(name, values, component_axis, on_cells) result(a)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in), target :: values(..)
    integer, intent(in), optional :: component_axis
    logical, intent(in), optional :: on_cells
    a = describe(name, shape(values, c_int64_t), int32_code, component_axis, on_cells)
    if (size(values) == 0) return
    select rank (values)
    rank (1); call locate(a, [c_loc(values(1)), c_loc(values(second(a, 1)))])
    rank (2); call locate(a, [c_loc(values(1, 1)), c_loc(values(second(a, 1), 1)), c_loc(values(1, second(a, 2)))])
    rank (3); call locate(a, [c_loc(values(1, 1, 1)), c_loc(values(second(a, 1), 1, 1)), &
                              c_loc(values(1, second(a, 2), 1)), c_loc(values(1, 1, second(a, 3)))])
    rank (4); call locate(a, [c_loc(values(1, 1, 1, 1)), c_loc(values(second(a, 1), 1, 1, 1)), &
                              c_loc(values(1, second(a, 2), 1, 1)), c_loc(values(1, 1, second(a, 3), 1)), &
                              c_loc(values(1, 1, 1, second(a, 4)))])
    end select
  end function

  type(oriel_array) function field_int64(name, values, component_axis, on_cells) result(a)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in), target :: values(..)
    integer, intent(in), optional :: component_axis
    logical, intent(in), optional :: on_cells
    a = describe(name, shape(values, c_int64_t), int64_code, component_axis, on_cells)
    if (size(values) == 0) return
    select rank (values)
    rank (1); call locate(a, [c_loc(values(1)), c_loc(values(second(a, 1)))])
    rank (2); call locate(a, [c_loc(values(1, 1)), c_loc(values(second(a, 1), 1)), c_loc(values(1, second(a, 2)))])
    rank (3); call locate(a, [c_loc(values(1, 1, 1)), c_loc(values(second(a, 1), 1, 1)), &
                              c_loc(values(1, second(a, 2), 1)), c_loc(values(1, 1, second(a, 3)))])
    rank (4); call locate(a, [c_loc(values(1, 1, 1, 1)), c_loc(values(second(a, 1), 1, 1, 1)), &
                              c_loc(values(1, second(a, 2), 1, 1)), c_loc(values(1, 1, second(a, 3), 1)), &
                              c_loc(values(1, 1, 1, second(a, 4)))])
    end select
  end function

  type(oriel_array) function describe(name, extents, type, component_axis, on_cells) result(a)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: extents(:)
    integer(c_int), intent(in) :: type
    integer, intent(in), optional :: component_axis
    logical, intent(in), optional :: on_cells
    integer :: i
    do i = 1, min(len_trim(name), size(a%name) - 1)
      a%name(i) = name(i:i)
    end do
    a%type = type
    a%rank = size(extents)
    if (present(component_axis)) a%component_axis = component_axis
    if (present(on_cells)) a%on_cells = on_cells
    if (a%rank <= 4) a%extent(:a%rank) = extents
  end function

  pure integer function second(a, axis)
    type(oriel_array), intent(in) :: a
    integer, intent(in) :: axis
    second = merge(2, 1, a%extent(axis) > 1)
  end function

  ! Fortran does not tell an array's strides, but the addresses of its first element and of its neighbours do.
  subroutine locate(a, places)
    type(oriel_array), intent(inout) :: a
    type(c_ptr), intent(in) :: places(0:)
    integer :: axis
    a%data = places(0)
    do axis = 1, a%rank
      a%stride(axis) = transfer(places(axis), 0_c_intptr_t) - transfer(places(0), 0_c_intptr_t)
    end do
  end subroutine

  ! Whether the array has from 1 to most dimensions beside that of its components.
  logical function has_axes(a, most)
    type(oriel_array), intent(in) :: a
    integer, intent(in) :: most
    integer :: axes
    axes = a%rank - merge(1, 0, a%component_axis > 0)
    has_axes = a%component_axis >= 0 .and. a%component_axis <= a%rank .and. axes >= 1 .and. axes <= most
  end function

  ! Splits the components from the samples.
  subroutine convert(a, c, samples)
    type(oriel_array), intent(in), target :: a
    type(c_array), intent(out) :: c
    integer(c_int64_t), intent(out) :: samples(3)
    integer :: axis, next
    c = c_array(name=c_loc(a%name), data=a%data, type=a%type, on_cells=merge(1, 0, a%on_cells))
    samples = 1
    next = 1
    do axis = 1, a%rank
      if (axis == a%component_axis) then
        c%components = int(a%extent(axis), c_int)
        c%component_stride = a%stride(axis)
      else
        samples(next) = a%extent(axis)
        c%stride(next) = a%stride(axis)
        next = next + 1
      end if
    end do
  end subroutine

  ! first is the grid's index, along each axis, of the field's first sample. It is 1 by default.
  subroutine oriel_publish_block(o, set, grid, field, first, status)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: set
    type(oriel_grid), intent(in) :: grid
    type(oriel_array), intent(in), target :: field
    integer, intent(in), optional :: first(:)
    integer, intent(out), optional :: status
    type(c_array) :: values
    type(c_block) :: part
    if (.not. has_axes(field, 3)) then
      call report(c_reject(o%handle, text('a block needs 1 to 3 dimensions beside its component_axis')), status)
      return
    end if
    call convert(field, values, part%size)
    if (present(first)) part%start(:min(size(first), 3)) = first(:min(size(first), 3)) - 1
    call report(c_publish_block(o%handle, text(set), grid, part, values), status)
  end subroutine

  ! Converts a piece's positions, which go to lists(0), and its fields. Returns -1 unless their lengths agree.
  integer(c_int) function convert_lists(o, positions, fields, cells, lists, points) result(code)
    type(oriel_simulation), intent(in) :: o
    type(oriel_array), intent(in), target :: positions
    type(oriel_array), intent(in), target, optional :: fields(:)
    integer(c_int64_t), intent(in) :: cells
    type(c_array), allocatable, intent(out) :: lists(:)
    integer(c_int64_t), intent(out) :: points
    integer(c_int64_t) :: samples(3)
    integer :: i, number
    logical :: fits
    number = 0
    if (present(fields)) number = size(fields)
    allocate (lists(0:number))
    fits = has_axes(positions, 1)
    samples = 0
    if (fits) call convert(positions, lists(0), samples)
    points = samples(1)
    do i = 1, number
      fits = fits .and. has_axes(fields(i), 1)
      if (fits) call convert(fields(i), lists(i), samples)
      fits = fits .and. samples(1) == merge(cells, points, fields(i)%on_cells)
    end do
    code = 0
    if (.not. fits) code = c_reject(o%handle, text('positions and fields must be lists with an entry for each point or cell'))
  end function

  subroutine oriel_publish_particles(o, set, positions, fields, status)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: set
    type(oriel_array), intent(in), target :: positions
    type(oriel_array), intent(in), target, optional :: fields(:)
    integer, intent(out), optional :: status
    type(c_array), allocatable :: lists(:)
    integer(c_int64_t) :: points
    integer(c_int) :: code
    code = convert_lists(o, positions, fields, 0_c_int64_t, lists, points)
    if (code == 0) code = c_publish_particles(o%handle, text(set), points, lists(0), lists(1:), ubound(lists, 1))
    call report(code, status)
  end subroutine

  ! connectivity(:, i) is the corners of cell i. For several shapes, publish a piece for each.
  subroutine oriel_publish_mesh(o, set, positions, cell_shape, connectivity, fields, status)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: set
    type(oriel_array), intent(in), target :: positions
    integer, intent(in) :: cell_shape
    integer(c_int32_t), intent(in), contiguous, target :: connectivity(:, :)
    type(oriel_array), intent(in), target, optional :: fields(:)
    integer, intent(out), optional :: status
    type(c_array), allocatable :: lists(:)
    type(c_mesh) :: mesh
    integer(c_int) :: code
    mesh%cells = size(connectivity, 2, c_int64_t)
    mesh%shape = cell_shape
    if (size(connectivity) > 0) mesh%connectivity = c_loc(connectivity)
    code = convert_lists(o, positions, fields, mesh%cells, lists, mesh%points)
    mesh%positions = lists(0)
    if (c_connectivity_length(mesh) /= size(connectivity, kind=c_int64_t)) &
      code = c_reject(o%handle, text('the first dimension of the connectivity must be the corners of one cell'))
    if (code == 0) code = c_publish_mesh(o%handle, text(set), mesh, lists(1:), ubound(lists, 1))
    call report(code, status)
  end subroutine

end module

! liboriel for Fortran 2018. Compile this file with the simulation, and use the module oriel, which is at its end.
! oriel_typed.inc, which lies beside it, has the calls that take arrays. docs/insitu.md is the manual.
!
! Arrays are passed as they are. A section such as u(1:nx, 1:ny, 1:nz) leaves the ghosts out, and is not
! copied on the way. An array may be in a GPU's memory, as within host_data use_device, so only the library reads one.
! Indexes count from 1. A refused call changes nothing, and sets status, if given, to -1.
module oriel_untyped
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: oriel_line = 3, oriel_triangle = 5, oriel_quad = 9, oriel_tetrahedron = 10, &
                        oriel_hexahedron = 12, oriel_wedge = 13, oriel_pyramid = 14, oriel_polyhedron = 42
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

  ! Where an array lies. places has its first element, and then the next one along each dimension.
  type :: layout
    integer(c_int) :: type = 0
    integer :: rank = 0
    integer(c_int64_t) :: extent(4) = 1
    type(c_ptr) :: places(0:4) = c_null_ptr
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

  interface oriel_declare
    module procedure declare_real, declare_integer
  end interface

  interface oriel_declare_last_step
    module procedure declare_last_step_32, declare_last_step_64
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
    subroutine c_declare_last_step(o, step) bind(c, name='oriel_declare_last_step')
      import
      type(c_ptr), value :: o
      integer(c_int64_t), value :: step
    end subroutine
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
    integer(c_int) function c_publish_amr_block(o, set, level, grid, part, field) bind(c, name='oriel_publish_amr_block')
      import
      type(c_ptr), value :: o
      character(kind=c_char), intent(in) :: set(*)
      integer(c_int), value :: level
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
      type(c_array), intent(in) :: positions
      type(c_ptr), value :: fields
      integer(c_int), value :: field_count
    end function
    integer(c_int) function c_publish_mesh(o, set, mesh, fields, field_count) bind(c, name='oriel_publish_mesh')
      import
      type(c_ptr), value :: o
      character(kind=c_char), intent(in) :: set(*)
      type(c_mesh), intent(in) :: mesh
      type(c_ptr), value :: fields
      integer(c_int), value :: field_count
    end function
    integer(c_int) function c_publish_field(o, number, field) bind(c, name='oriel_publish_field')
      import
      type(c_ptr), value :: o
      integer(c_int64_t), value :: number
      type(c_array), intent(in) :: field
    end function
    integer(c_int64_t) function c_connectivity_length(mesh) bind(c, name='oriel_connectivity_length')
      import
      type(c_mesh), intent(in) :: mesh
    end function
    integer(c_int) function c_read(to, from, bytes) bind(c, name='oriel_read')
      import
      type(c_ptr), value :: to, from
      integer(c_int64_t), value :: bytes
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

  subroutine declare_last_step_64(o, step)
    type(oriel_simulation), intent(in) :: o
    integer(c_int64_t), intent(in) :: step
    call c_declare_last_step(o%handle, step)
  end subroutine

  subroutine declare_last_step_32(o, step)
    type(oriel_simulation), intent(in) :: o
    integer(c_int32_t), intent(in) :: step
    call c_declare_last_step(o%handle, int(step, c_int64_t))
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

  ! Splits an array's components from its samples. Returns false unless those have from 1 to most dimensions.
  logical function split(a, component_axis, most, c, samples) result(fits)
    type(layout), intent(in) :: a
    integer, intent(in) :: component_axis, most
    type(c_array), intent(out) :: c
    integer(c_int64_t), intent(out) :: samples(3)
    integer(c_int64_t) :: stride
    integer :: axis, axes
    axes = a%rank - merge(1, 0, component_axis > 0)
    fits = component_axis >= 0 .and. component_axis <= a%rank .and. axes >= 1 .and. axes <= most
    samples = 1
    if (.not. fits) return
    c = c_array(data=a%places(0), type=a%type)
    axes = 0
    do axis = 1, a%rank
      stride = transfer(a%places(axis), 0_c_intptr_t) - transfer(a%places(0), 0_c_intptr_t)
      if (axis == component_axis) then
        c%components = int(a%extent(axis), c_int)
        c%component_stride = stride
      else
        axes = axes + 1
        samples(axes) = a%extent(axis)
        c%stride(axes) = stride
      end if
    end do
  end function

  integer function given(number, fallback)
    integer, intent(in), optional :: number
    integer, intent(in) :: fallback
    given = fallback
    if (present(number)) given = number
  end function

  integer(c_int) function flag(set)
    logical, intent(in), optional :: set
    flag = 0
    if (present(set)) flag = merge(1_c_int, 0_c_int, set)
  end function

  integer(c_int) function publish_block(o, set, grid, name, a, first, component_axis, on_cells, level) result(code)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: set, name
    type(oriel_grid), intent(in) :: grid
    type(layout), intent(in) :: a
    integer, intent(in), optional :: first(:), component_axis, level
    logical, intent(in), optional :: on_cells
    character(len_trim(name) + 1, kind=c_char), target :: label
    type(c_array) :: field
    type(c_block) :: part
    if (.not. split(a, given(component_axis, 0), 3, field, part%size)) then
      code = c_reject(o%handle, text('a block needs 1 to 3 dimensions beside its component_axis'))
      return
    end if
    label = text(name)
    field%name = c_loc(label)
    field%on_cells = flag(on_cells)
    if (present(first)) part%start(:min(size(first), 3)) = first(:min(size(first), 3)) - 1
    if (present(level)) then
      code = c_publish_amr_block(o%handle, text(set), int(level, c_int), grid, part, field)
    else
      code = c_publish_block(o%handle, text(set), grid, part, field)
    end if
  end function

  ! Describes a list of scalars or vectors. Returns -1 if the array is not one.
  integer(c_int) function list_of(o, a, component_axis, list, length) result(code)
    type(oriel_simulation), intent(in) :: o
    type(layout), intent(in) :: a
    integer, intent(in), optional :: component_axis
    type(c_array), intent(out) :: list
    integer(c_int64_t), intent(out) :: length
    integer(c_int64_t) :: samples(3)
    code = 0
    if (.not. split(a, given(component_axis, merge(1, 0, a%rank > 1)), 1, list, samples)) &
      code = c_reject(o%handle, text('positions and fields need one dimension beside their component_axis'))
    length = samples(1)
  end function

  integer(c_int) function publish_particles(o, set, a, component_axis) result(code)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: set
    type(layout), intent(in) :: a
    integer, intent(in), optional :: component_axis
    type(c_array) :: positions
    integer(c_int64_t) :: length
    code = list_of(o, a, component_axis, positions, length)
    if (code == 0) code = c_publish_particles(o%handle, text(set), length, positions, c_null_ptr, 0_c_int)
  end function

  ! Copies a table of indexes that is not empty, from any memory and with any strides.
  integer(c_int) function read_table(o, table, copy) result(code)
    type(oriel_simulation), intent(in) :: o
    integer(c_int32_t), intent(in), target :: table(:, :)
    integer(c_int32_t), allocatable, intent(out) :: copy(:, :)
    integer(c_int32_t), allocatable, target :: span(:)
    integer(c_intptr_t) :: first, stride(2), reach(2), before, i, j
    first = transfer(c_loc(table(1, 1)), first)
    stride(1) = (transfer(c_loc(table(min(2, size(table, 1)), 1)), first) - first)/4
    stride(2) = (transfer(c_loc(table(1, min(2, size(table, 2)))), first) - first)/4
    reach = stride*(shape(table, c_intptr_t) - 1)
    before = -sum(min(reach, 0_c_intptr_t))
    allocate (span(-before:sum(abs(reach)) - before), copy(size(table, 1), size(table, 2)))
    code = c_read(c_loc(span), transfer(first - 4*before, c_null_ptr), 4*size(span, kind=c_int64_t))
    if (code /= 0) then
      code = c_reject(o%handle, text('the connectivity cannot be copied from the GPU'))
      return
    end if
    do j = 1, size(table, 2)
      do i = 1, size(table, 1)
        copy(i, j) = span((i - 1)*stride(1) + (j - 1)*stride(2))
      end do
    end do
  end function

  ! Puts the columns of polyhedra in a row, without what follows the last face in each.
  subroutine join_streams(columns, streams, offsets)
    integer(c_int32_t), intent(in) :: columns(:, :)
    integer(c_int32_t), allocatable, intent(out) :: streams(:), offsets(:)
    integer :: cell, face, length
    allocate (streams(size(columns)), offsets(size(columns, 2) + 1))
    offsets = 1
    do cell = 1, merge(size(columns, 2), 0, size(columns, 1) > 0)
      length = 1
      do face = 1, columns(1, cell)
        if (length == size(columns, 1)) exit
        length = length + 1 + min(max(columns(length + 1, cell), 0), size(columns, 1) - length - 1)
      end do
      streams(offsets(cell):offsets(cell) + length - 1) = columns(:length, cell)
      offsets(cell + 1) = offsets(cell) + length
    end do
  end subroutine

  integer(c_int) function publish_mesh(o, set, a, cell_shape, connectivity, component_axis) result(code)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: set
    type(layout), intent(in) :: a
    integer, intent(in) :: cell_shape
    integer(c_int32_t), intent(in), target :: connectivity(:, :)
    integer, intent(in), optional :: component_axis
    type(c_mesh) :: mesh
    integer(c_int32_t), allocatable, target :: offsets(:), streams(:), table(:, :)
    integer :: i
    mesh%cells = size(connectivity, 2, c_int64_t)
    mesh%shape = int(cell_shape, c_int)
    code = list_of(o, a, component_axis, mesh%positions, mesh%points)
    if (code /= 0) return
    if (size(connectivity) == 0) then
      allocate (table(size(connectivity, 1), size(connectivity, 2)))
    else if (is_contiguous(connectivity) .and. cell_shape /= oriel_polyhedron) then
      mesh%connectivity = c_loc(connectivity(1, 1))
    else
      code = read_table(o, connectivity, table)
      if (code /= 0) return
      mesh%connectivity = c_loc(table)
    end if
    if (cell_shape == oriel_polyhedron) then
      call join_streams(table, streams, offsets)
      if (size(streams) > 0) mesh%connectivity = c_loc(streams)
      mesh%offsets = c_loc(offsets)
    else if (c_connectivity_length(mesh) < 0) then ! the shape does not say how many points a cell has
      offsets = [(1 + i*size(connectivity, 1), i=0, size(connectivity, 2))]
      mesh%offsets = c_loc(offsets)
    else if (c_connectivity_length(mesh) /= size(connectivity, kind=c_int64_t)) then
      code = c_reject(o%handle, text('the first dimension of the connectivity must be the corners of one cell'))
    end if
    if (code == 0) code = c_publish_mesh(o%handle, text(set), mesh, c_null_ptr, 0_c_int)
  end function

  integer(c_int) function publish_field(o, name, a, component_axis, on_cells) result(code)
    type(oriel_simulation), intent(in) :: o
    character(*), intent(in) :: name
    type(layout), intent(in) :: a
    integer, intent(in), optional :: component_axis
    logical, intent(in), optional :: on_cells
    character(len_trim(name) + 1, kind=c_char), target :: label
    type(c_array) :: field
    integer(c_int64_t) :: length
    code = list_of(o, a, component_axis, field, length)
    label = text(name)
    field%name = c_loc(label)
    field%on_cells = flag(on_cells)
    if (code == 0) code = c_publish_field(o%handle, length, field)
  end function

end module

module oriel_int32
  use oriel_untyped
  implicit none
  integer(c_int), parameter :: type_code = int32_code
#define NUMBER integer(c_int32_t)
#include "oriel_typed.inc"
end module

module oriel_int64
  use oriel_untyped
  implicit none
  integer(c_int), parameter :: type_code = int64_code
#define NUMBER integer(c_int64_t)
#include "oriel_typed.inc"
end module

module oriel_float32
  use oriel_untyped
  implicit none
  integer(c_int), parameter :: type_code = float32_code
#define NUMBER real(c_float)
#include "oriel_typed.inc"
end module

module oriel_float64
  use oriel_untyped
  implicit none
  integer(c_int), parameter :: type_code = float64_code
#define NUMBER real(c_double)
#include "oriel_typed.inc"
end module

module oriel
  use oriel_untyped, only: oriel_simulation, oriel_group, oriel_grid, oriel_start, oriel_stop, oriel_error, oriel_declare, &
                           oriel_declare_last_step, oriel_parameter, oriel_begin_step, oriel_end_step, oriel_publish_scalar, &
                           oriel_line, oriel_triangle, oriel_quad, oriel_tetrahedron, oriel_hexahedron, oriel_wedge, &
                           oriel_pyramid, oriel_polyhedron
  use oriel_int32
  use oriel_int64
  use oriel_float32
  use oriel_float64
  implicit none
end module

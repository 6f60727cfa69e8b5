! Publishes the same sections from the host at step 1, and from a GPU at step 2. The pointers there are what
! a compiler makes of arrays within host_data use_device.
program on_gpu
  use, intrinsic :: iso_c_binding
  use oriel
  implicit none
  interface
    type(c_ptr) function upload(bytes, count) bind(c)
      import
      type(c_ptr), value :: bytes
      integer(c_size_t), value :: count
    end function
  end interface
  type(oriel_simulation) :: o
  real(c_double), target :: field(0:11, 0:11, 0:11), corners(3, 5), values(5)
  integer(c_int32_t), target :: rows(19, 2)
  real(c_double), pointer :: u(:, :, :), x(:, :), f(:)
  integer(c_int32_t), pointer :: table(:, :)
  integer :: i

  field = reshape([(1 + mod(i*37, 97), i=1, size(field))], shape(field))
  corners = reshape([0, 0, 0, 10, 0, 0, 0, 10, 0, 0, 0, 10, 9, 9, 9], [3, 5])
  values = [0, 90, 30, 70, 10]
  rows = 0
  rows(:4, 1) = [2, 3, 4, 5]
  rows(:17, 2) = [4, 3, 1, 2, 3, 3, 1, 2, 4, 3, 2, 3, 4, 3, 3, 1, 4]
  call oriel_start(o, 'arrays')
  call publish(1, field, corners, values, rows)
  call c_f_pointer(upload(c_loc(field), c_sizeof(field)), u, shape(field))
  call c_f_pointer(upload(c_loc(corners), c_sizeof(corners)), x, shape(corners))
  call c_f_pointer(upload(c_loc(values), c_sizeof(values)), f, shape(values))
  call c_f_pointer(upload(c_loc(rows), c_sizeof(rows)), table, shape(rows))
  call publish(2, u, x, f, table)
  call oriel_stop(o)

contains

  subroutine publish(step, u, x, f, table)
    integer, intent(in) :: step
    real(c_double), intent(in) :: u(0:, 0:, 0:), x(:, :), f(:)
    integer(c_int32_t), intent(in) :: table(:, :)
    call oriel_begin_step(o, step, 0.0_c_double)
    call oriel_publish_block(o, 'ghosts', oriel_grid(points=[10, 10, 10]), 'f', u(1:10, 1:10, 10:1:-1))
    call oriel_publish_particles(o, 'dust', x)
    call oriel_publish_field(o, 'f', f(5:1:-1))
    call oriel_publish_mesh(o, 'mesh', x, oriel_tetrahedron, table(4:1:-1, :1))
    call oriel_publish_field(o, 'f', f)
    call oriel_publish_mesh(o, 'mesh', x, oriel_polyhedron, table(:, 2:))
    call oriel_publish_field(o, 'f', f)
    call oriel_end_step(o)
  end subroutine
end program

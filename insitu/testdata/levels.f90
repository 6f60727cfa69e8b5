! Publishes a plane of two levels. Its field is 1 more than the level.
program levels
  use, intrinsic :: iso_fortran_env, only: real64
  use oriel
  implicit none
  type(oriel_simulation) :: o
  real :: f(4, 4)
  integer :: level

  call oriel_start(o, 'levels')
  call oriel_begin_step(o, 1, 0.0_real64)
  do level = 0, 1
    f = 1 + level
    call oriel_publish_block(o, 'plane', oriel_grid(points=[4*2**level + 1, 4*2**level + 1, 1], spacing=0.5_real64**level), &
                             'f', f, first=[2*level + 1, 2*level + 1], on_cells=.true., level=level)
  end do
  call oriel_end_step(o)
  call oriel_stop(o)
end program

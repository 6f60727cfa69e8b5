units lj
lattice fcc 0.9
region box prism 0 4 0 4 0 4 1 0.5 0
boundary p p p
create_box 1 box
create_atoms 1 box
mass 1 1.0
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0

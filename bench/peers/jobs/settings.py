"""What both programs are asked to draw. The data lies in the unit cube, and values are shares of its range."""

SIZE = [1920, 1080]
EYE, MIDDLE = [2.9, 2.3, 2.0], [0.5, 0.5, 0.5]
# Both are in degrees. The orbit is the camera's turn from one frame to the next.
VIEW_ANGLE, ORBIT = 30, 3
COLORS = [[0, 0.23, 0.30, 0.75], [0.5, 0.87, 0.87, 0.87], [1, 0.71, 0.02, 0.15]]
ISOVALUE = 0.6
# The flows are contoured where their Q-criterion has this value.
Q_VALUE = 150
# They are exported where their speed has this value.
SPEED = 2.5
# Streamlines start from a square lattice of this width across the middle, so many along a side, and run this far.
SEEDS_WIDTH, SEEDS_ALONG, LINE_LENGTH = 0.8, 100, 2.0
# Their speed is coloured up to this value.
TOP_SPEED = 6.0
# They are clipped through the middle, and keep the side that this points to.
CLIP_NORMAL = [-1.0, -0.6, -0.8]
# Arrows stand on the streamlines' seeds, and have this length for each unit of speed.
ARROW_SCALE = 0.01
# They are resampled to so many points along each side.
RESAMPLED = 256
# A volume's extinction rises from 0 at the first of these values to the second at the greatest value.
CLEAR_BELOW, EXTINCTION = 0.55, 40
# An atom's radius is this share of the atoms' spacing.
ATOM_RADIUS = 0.45
# The crystal has this many atoms along a side at any scale, which gives a million bonds. These lengths go by its spacing.
CRYSTAL_SIDE = 72
BALL, STICK, CUTOFF = (share / CRYSTAL_SIDE for share in (0.3, 0.12, 1.2))
# The radius of a streamline's tube.
TUBE = 0.0025
# yt slices along an axis, so a plotfile's slice is seen from above. It lies on no face of a cell.
SLICE_EYE, SLICE_AT = [0.5, 0.5, 2.5], 0.5004
# Pictures agree if they have this share of their covered pixels in common, and their hues differ by no more than this.
LEAST_OVERLAP, MOST_HUE_ERROR = 0.9, 0.02

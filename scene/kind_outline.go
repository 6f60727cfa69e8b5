package scene

// Outline draws the edges of the simulation cell, or else of the data's bounding box.
const Outline Kind = "outline"

var outline = Definition{Kind: Outline, Data: anyData, Field: FieldUnused, shade: unlit}

// Axes, colour bars and labels, drawn sharp over a coarse picture. render/annotate lays them out.

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("./types.js").Shape} shape
 */
export function drawShape(context, { points, inks, width, round, behind, text, size = 0, italic, bold, halo = "" }) {
  const [x, y, right] = points;
  context.save();
  context.fillStyle = inks[0];
  if (inks.length > 1) {
    const gradient = (context.fillStyle = context.createLinearGradient(x, y, right, y));
    inks.forEach((ink, i) => gradient.addColorStop(i / (inks.length - 1), ink));
  }
  if (text) {
    // These have the widths of the server's typeface.
    const font = `${italic ? "italic" : ""} ${bold ? "bold" : ""} ${size}px "Liberation Sans", Arial, Helvetica, sans-serif`;
    Object.assign(context, { font, strokeStyle: halo, lineWidth: 2 + size / 12, lineJoin: "round" });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  } else {
    // There is no depth to test against, so a line that belongs behind the data is only fainter.
    if (behind) context.globalAlpha = 0.7;
    context.beginPath();
    for (let i = 0; i < points.length; i += 2) context.lineTo(points[i], points[i + 1]);
    if (width) Object.assign(context, { strokeStyle: inks[0], lineWidth: width, lineJoin: "round", lineCap: round ? "round" : "butt" }).stroke();
    else context.fill();
  }
  context.restore();
}

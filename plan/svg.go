package plan

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"slices"

	"github.com/rivo/uniseg"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Sizes in pixels.
const (
	margin      = 20
	headerSpace = 90
	glyphWidth  = 7.3 // of a 12-pixel monospace font
	lineHeight  = 15
	keyPitch    = 125
)

type canvas struct{ bytes.Buffer }

func (c *canvas) printf(format string, args ...any) { c.Write(fmt.Appendf(nil, format, args...)) }

// element writes text inside a tag, escaped.
func (c *canvas) element(tag, attributes, text string) {
	c.printf("<%s%s>", tag, attributes)
	_ = xml.EscapeText(c, []byte(text)) // a buffer takes every write
	c.printf("</%s>", tag)
}

// SVG lays the drawing out. It needs no other program.
func (d *Drawing) SVG() ([]byte, error) {
	widths := make([]float64, len(d.nodes))
	for i, n := range d.nodes {
		for _, line := range n.lines {
			widths[i] = max(widths[i], glyphWidth*float64(uniseg.StringWidth(line))+22)
		}
	}
	l := newLayout(widths, d.edges)
	if l == nil {
		return nil, fault.Inputf("the graph is too large to draw as SVG; ask for an earlier variable, or write a .dot file")
	}
	width := max(l.width, 4*keyPitch, 9.7*float64(uniseg.StringWidth(d.title))) + 2*margin
	height := headerSpace + (len(l.rows)-1)*rowPitch + 2*margin
	c := &canvas{}
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" viewBox="0 0 %.0f %d" font-family="monospace" font-size="12">`+"\n", width, height, width, height)
	c.printf(`<rect width="100%%" height="100%%" fill="#fff"/>` + "\n")
	c.header(d.title)
	c.printf(`<g transform="translate(%.1f %d)">`+"\n", (width-l.width)/2, headerSpace)
	for _, onTop := range []bool{false, true} {
		for i, e := range d.edges {
			if e.planned == onTop {
				c.edge(e, l.routes[i], l.nodes[e.from], d.nodes)
			}
		}
	}
	for i, n := range d.nodes {
		c.node(n, l.nodes[i])
	}
	c.printf("</g>\n</svg>\n")
	return c.Bytes(), nil
}

func (c *canvas) header(title string) {
	for _, isPlanned := range []bool{false, true} {
		color, _ := edgeLook(edge{planned: isPlanned})
		c.printf(`<marker id="arrow-%t" markerUnits="userSpaceOnUse" markerWidth="9" markerHeight="8" refX="8" refY="4" orient="auto"><path d="M0 0L9 4L0 8z" fill="%s"/></marker>`+"\n", isPlanned, color)
	}
	c.element("text", fmt.Sprintf(` x="%d" y="28" font-size="16" font-weight="bold"`, margin), title)
	for i, r := range []role{planned, given, unused, unavailable} {
		x := margin + i*keyPitch
		c.printf("\n"+`<rect x="%d" y="40" width="12" height="12" fill="%s" stroke="%s"/>`, x, looks[r].fill, looks[r].line)
		c.element("text", fmt.Sprintf(` x="%d" y="50"`, x+18), looks[r].name)
	}
}

func (n node) height() float64 { return float64(len(n.lines))*lineHeight + 11 }

func (c *canvas) edge(e edge, route []*place, from *place, nodes []node) {
	// An edge that closes a cycle runs up, and to one side of any that runs down beside it.
	direction, aside := 1.0, 0.0
	if route[0] != from {
		route, direction, aside = slices.Clone(route), -1, 12
		slices.Reverse(route)
	}
	x, y := from.x+aside, float64(from.row*rowPitch)+direction*nodes[e.from].height()/2
	c.printf(`<path d="M%.1f %.1f`, x, y)
	for i, p := range route[1:] {
		// Passing a row, the edge keeps straight so as to miss the nodes beside it.
		nextX, nextY, straight := p.x, float64(p.row*rowPitch)-direction*18, direction*36
		if i == len(route)-2 {
			nextX += aside + max(-p.width/4, min(p.width/4, (x-p.x)/8))
			nextY, straight = float64(p.row*rowPitch)-direction*(nodes[e.to].height()/2+8), direction*8
		}
		middle := (y + nextY) / 2
		c.printf("C%.1f %.1f %.1f %.1f %.1f %.1fv%g", x, middle, nextX, middle, nextX, nextY, straight)
		x, y = nextX, nextY+straight
	}
	color, width := edgeLook(e)
	c.printf(`" fill="none" stroke="%s" stroke-width="%g" marker-end="url(#arrow-%t)"/>`+"\n", color, width, e.planned)
}

func (c *canvas) node(n node, p *place) {
	look, top, corner, line := looks[n.role], float64(p.row*rowPitch)-n.height()/2, n.height()/2, 1.0
	if n.isOperation {
		corner = 2
	}
	if n.isGoal {
		line = 3.5
	} else if n.role == planned {
		line = 1.5
	}
	c.printf("<g>")
	c.element("title", "", n.tooltip)
	c.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="%g" rx="%g" fill="%s" stroke="%s" stroke-width="%g"/>`,
		p.x-p.width/2, top, p.width, n.height(), corner, look.fill, look.line, line)
	for i, text := range n.lines {
		c.element("text", fmt.Sprintf(` x="%.1f" y="%.1f" text-anchor="middle" fill="%s"`, p.x, top+float64(i+1)*lineHeight+2, look.text), text)
	}
	c.printf("</g>\n")
}

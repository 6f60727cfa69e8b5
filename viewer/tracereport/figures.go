package tracereport

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/png"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/animate"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/trace/tables"
)

const width, fontSize = 1200, 12

// A figure holds its picture.
type figure struct {
	Source  template.URL
	Caption string
}

func newFigure(picture *image.NRGBA, caption string) figure {
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a buffer takes it all; this writer is slower than ours, and its files smaller
	return figure{template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes())), caption}
}

func figuresOf(t *trace.Trace, r *report.Report) (figures []figure, err error) {
	findings := animate.NewFindings(t, r)
	addTimeline := func(v animate.View, caption string) {
		rows := len(v.FewRanks(t))
		if rows == 0 || err != nil {
			return
		}
		v.Width, v.Height, v.FontSize = width, min(max(80+22*rows, 200), 720), fontSize
		var timeline *animate.Timeline
		if timeline, err = animate.NewTimeline(t, v, findings); err == nil {
			figures = append(figures, newFigure(timeline.Picture(), caption))
		}
	}
	addTimeline(animate.View{}, "The whole run.")
	for _, table := range tables.WithRows(tables.Waits(r), tables.Chains(r)) {
		c := table.Rows[0].Choice
		addTimeline(animate.View{Marked: c.Marked, Causes: c.Causes, From: c.Moment.From, To: c.Moment.To},
			fmt.Sprintf("%s, the first row: the time around %s.", table.Title, c.Moment.Name))
	}
	if err != nil {
		return nil, err
	}

	player, err := animate.NewPlayer(t, animate.View{Width: width, Height: 440, FontSize: fontSize})
	if err != nil {
		return nil, err
	}
	player.Show(findings)
	figures = append(figures, newFigure(player.Draw(t.Duration, 0), "All calls: across is the rank, and up is how long the call lasted. Brighter spots hold more calls."))

	const side = 520
	matrix := animate.NewMatrix(t, animate.View{Width: side, Height: side, FontSize: fontSize})
	if slices.Max(matrix.Traffic.Messages) > 0 {
		var sent, messages uint64
		for i := range matrix.Traffic.Bytes {
			sent, messages = sent+matrix.Traffic.Bytes[i], messages+matrix.Traffic.Messages[i]
		}
		caption := fmt.Sprintf("Point-to-point and one-sided traffic: %s in %s messages.", humanize.IBytes(sent), humanize.Comma(int64(messages)))
		figures = append(figures, newFigure(matrix.Picture, caption))
	}
	return figures, nil
}

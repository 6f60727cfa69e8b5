package csv_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/dataset/internal/readtest"
)

func TestPublicFiles(t *testing.T) { expected.Check(t, "csv/") }

const placed = "particles [1.5 2 -3 4 5000.25 6] "

// tables holds one table as many people save it, with the arrays that each gives.
var tables = map[string]string{
	"x,y,z,p\n1.5,2,-3,7\n4,5000.25,6,8\n":                                                                    "p=[7 8]",
	",p,X,Y,Z\n0,7,1.5,2,-3\n1,8,4,5000.25,6\n":                                                               "p=[7 8]",
	"\"x\",\"y\",\"z\"\n\"1\",1.5,2,-3\n\"2\",4,5000.25,6\n":                                                  "",
	"\"U:0\",\"Points:0\",\"Points:1\",\"Points:2\"\n7,1.5,2,-3\n8,4,5000.25,6\n":                             "U:0=[7 8]",
	"x;y;z;p\n1,5;2;-3;7\n4;5.000,25;6;8e0\n":                                                                 "p=[7 8]",
	"sep=;\nx;y;z;p;\n1.5;2;-3;7;\n4;5 000.25;6;8;\n":                                                         "p=[7 8]",
	"x,y,z,p\n\"1,5\",2,\u22123,700%\n4,\"5000,25\",6,8\n":                                                    "p=[7 8]",
	"x\ty\tz\tp\tq\n1.5\t2\t-3\t\tTRUE\n4\t5,000.25\t6\t8\tfalse\n":                                           "p=[NaN 8] q=[1 0]",
	"# x y z p\n 1.5  2 -3 NA\n\n# a comment\n4 5000.25 6 8\n":                                                "p=[NaN 8]",
	"Run 7: x, y\n,,,\nx [mm],y [mm],z [mm],T (\xb0C),s[1]\n1.5,2,-3,7,1\n,,,,\n4,5000.25,6,8,2\n":            "T/°C=[7 8] s[1]=[1 2]",
	"pos_x, pos_y, pos_z, T\nm, m, m, K\n1.5, 2, -3, 7\n4, 5000.25, 6, 8\n":                                   "T/K=[7 8]",
	"x,y,z,note,element\n1.5,2,-3,\"a, \"\"b\"\"\nc\",O\n4,5000.25,6,5\" long,dust\n":                         "element=[8 119]",
	"x-coordinate,y-coordinate,z-coordinate\n1.5,2,-3\nx-coordinate,y-coordinate,z-coordinate\n4,5000.25,6\n": "",
	"id,x,y,z\n1,1.5,2,-3\n2,4,5000.25,6\nTotal,5.5,5002.25,3\nMade by hand\n":                                `id=[1 2] its last lines, from "Total" on...`,
	"x,y,z,kind\n１.５,2,3-,e\u0301\n4,5000.25,6,é\x00\n":                                                       "kind=[119 119]",
	"1.5,2,-3,7\n4,5000.25,6,8\n":                                                                             "column4=[7 8] it has no header...",
	"1;1,5;2;-3\n2;4;5000,25;6\n":                                                                             "id=[1 2] it has no header...",
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	for content, arrays := range tables {
		readtest.CheckText(t, "a.csv", content, strings.TrimSpace(placed+arrays))
	}
	const plain = "x y z\n1.5 2 -3\n4 5000.25 6\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, content := range map[string]string{"a.txt": plain, "a.tsv": wide, "a.csv.gz": readtest.Gzip(plain)} {
		readtest.Check(t, name, content, strings.TrimSpace(placed))
	}
	readtest.Check(t, "a.csv", "y,x\n1,2\n", "particles [2 1 0]")
	readtest.Check(t, "a.csv", "x,y,z\n", "particles []")
}

func TestRefusals(t *testing.T) {
	for content, want := range map[string]string{
		"a,b,c\n1,2,3\n":                  `in "a,b,c"; name them x, y and z`,
		"x;y;z\n1,234;2;3\n":              `the comma in "1,234" may mark either`,
		"x;y;z\n1,5;2,5;3\n1.5;2;3\n":     `line 3: column "x": "1.5" is not a number with a decimal comma`,
		"x,y,z\n1,5,2,5,3,5\n":            "must be quoted",
		"x,y,z\n1,2,3\n4,,6\n7,8,9\n":     `line 3: the row has no value for "y"`,
		"x,y,p\n1,2,3\n1,2,3\n1,2,3O\n":   `line 4: column "p": "3O" is not a number`,
		"x,y\n1,2\n#DIV/0!,4\n7,8\n":      `line 3: the row has no value for "x"`,
		"x,y,z,p\n1,2,3,4\n1,2,3":         "line 3: the row has 3 cells",
		"PK\x03\x04\x00\x00 a workbook\n": "it is binary",
	} {
		readtest.Refuses(t, "a.csv", content, want)
	}
}

// A long table is cut into pieces at any byte, which may lie within a quoted line break.
func TestLongTables(t *testing.T) {
	const rows = 30_000
	for _, note := range []string{"x", "\"\n" + strings.Repeat("9,9,9,9\n", 20) + "\""} {
		var content, points, kinds strings.Builder
		for i := range rows {
			fmt.Fprintf(&content, "%d,1,k%d,%s%*s\r\n", i, i/(rows/3), note, 100, "")
			fmt.Fprint(&points, " ", i, " 1 0")
			fmt.Fprint(&kinds, " ", 119+i/(rows/3))
		}
		table := "x,y,kind,note\r\n" + content.String()
		want := "particles [" + points.String()[1:] + "] kind=[" + kinds.String()[1:] + "]"
		readtest.Check(t, "a.csv", table, want)
		readtest.Check(t, "a.csv.gz", readtest.Gzip(table), want)
		readtest.Refuses(t, "a.csv", table+"1,one,k0,\n", fmt.Sprint("line ", strings.Count(table, "\n")+1, ":"))
	}
}

func FuzzCSV(f *testing.F) {
	var seeds []string
	for content := range tables {
		seeds = append(seeds, content)
	}
	readtest.Fuzz(f, "a.csv", seeds...)
}

package table_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/input/table"
)

var columns = []table.Column{
	{Name: "name", Required: true},
	{Name: "size", Synonyms: []string{"byte count"}},
	{Name: "note", Prose: true},
}

func TestEverySpellingGivesTheSameRows(t *testing.T) {
	want := [][2]string{{"a b", "1"}, {"c,d", ""}}
	for name, text := range map[string]string{
		"clean":             "name,size\na b,1\n\"c,d\",\n",
		"tabs, short row":   "name\tsize\na b\t1\nc,d",
		"title and blanks":  "sep=;\r\nName;;\r\n;;\r\nNAME;Size (KB);\r\na b;1;\r\n;;\r\nc,d;;\r\n",
		"old Mac":           "name,size\ra b,1\r\"c,d\",\r",
		"padding":           " name , size \n\u00a0a b ,\u200b1\n \"c,d\" , \n",
		"synonym, extras":   "Byte_Count,remark,name\n1,\"two\nlines, \"\"quoted\"\"\",a b\n,5\" disk,\"c,d\"\n",
		"Markdown":          "```\n| name | size |\n|---|:-:|\n| a b | 1 |\n| c,d | |\n```\n",
		"undecoded remarks": "Ann\uFFFDe\nname,size,note,\uFFFD\na b,1,\uFFFD,\uFFFD\n\"c,d\"",
		"comments":          "# name,size\n# a remark\na b,=\"1\"\n\"c,d\"\n",
		"two files joined":  "name,size\na b,1\n\ufeffname,size\n\"c,d\",\n",
	} {
		rows, err := table.Parse("t.csv", []byte(text), columns...)
		var got [][2]string
		for _, row := range rows {
			got = append(got, [2]string{row.Get("name"), row.Get("size")})
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"a,1\n":                                "t.csv: no header line",
		"title\nsize\n1\n":                     "t.csv:2: the header has no column for name",
		"name\ncaf\uFFFD":                      "t.csv:2: the column name has a character that is not UTF-8; save",
		"name,Name\na,b\n":                     "t.csv:1: two columns",
		"name,size\n\"a\nb\",1\n\nc,d,1\n":     "t.csv:5: the row has 3 cells",
		"name,size\n\"a,1\nb,2\n":              "t.csv:2: a double quote is never closed",
		"name,size\n\"a,1\nb,2\n\"c\",3\n":     "t.csv:2: a double quote is not closed",
		"name\n" + strings.Repeat(",", 20_000): "t.csv:2: the row has more than",
	} {
		if _, err := table.Parse("t.csv", []byte(text), columns...); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

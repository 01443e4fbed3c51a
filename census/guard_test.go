package census_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/opencontainers/go-digest"
	"golang.org/x/text/encoding/unicode"

	"github.com/assaybench/assay/census"
	"github.com/assaybench/assay/manifest"
)

var heldOut = []manifest.Repository{{ID: mill, FormerNames: []manifest.RepositoryID{barn}, Roots: []manifest.GitID{rootA}}}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func second[T any](_ T, err error) error { return err }

func guard(t *testing.T, dir string, exceptions ...census.Exception) census.GuardReport {
	t.Helper()
	report, err := census.Guard(t.Context(), dir, heldOut, census.Exceptions{Files: exceptions})
	check(t, err)
	return report
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text)
	check(t, err)
	return encoded
}

func gzipped(t *testing.T, content string) string {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	check(t, second(w.Write([]byte(content))), w.Close())
	return out.String()
}

func zipped(t *testing.T, name, content string) string {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	member, err := w.Create(name)
	check(t, err, second(member.Write([]byte(content))), w.Close())
	return out.String()
}

func tarred(t *testing.T, content string) string {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	check(t, w.WriteHeader(&tar.Header{Name: "member", Size: int64(len(content))}), second(w.Write([]byte(content))), w.Close())
	return out.String()
}

func TestGuardFindsEverySpelling(t *testing.T) {
	contents := append([]string{
		"north/mill", "see North/Mill.", "-north/mill", "_north/mill_", `"a\nnorth/mill"`, `north\/mill`, `C:\north\mill`, "north%2Fmill",
		"north%252fmill", `north\u002Fmill`, "north&#47;mill", "north+mill", "north__mill-1234", "north/mill.tar.gz", "south/barn", rootA,
		"\x7fELF\x00x\x00north/mill\x00y", utf16(t, unicode.LittleEndian, "慡north/mill慡"), utf16(t, unicode.BigEndian, "north/mill"),
		"\x01" + utf16(t, unicode.LittleEndian, "north/mill"), gzipped(t, mill), zipped(t, "a", mill), zipped(t, "north/mill/a", ""),
		gzipped(t, tarred(t, zipped(t, "a", mill))),
	}, spellings[mill]...)
	for _, content := range contents {
		if got := guard(t, save(t, map[string]string{"f": content})).Mentions; len(got) != 1 || got[0].Repository != mill {
			t.Errorf("%.60q: got %v", content, got)
		}
	}
}

func TestGuardIgnoresLongerNames(t *testing.T) {
	for _, content := range []string{
		"north/miller", "north/mill-2", "north/mill_x", "north/mill.js", "far-north/mill", "upnorth/mill", "north mill", "north/x/mill", rootA + "0",
		utf16(t, unicode.LittleEndian, "upnorth/mill north/mills"),
	} {
		if got := guard(t, save(t, map[string]string{"north/mills/f": content})).Mentions; len(got) != 0 {
			t.Errorf("%q: got %v", content, got)
		}
	}
}

func TestGuardSeesAcrossItsBuffers(t *testing.T) {
	for _, edge := range []int{1 << 20, 1<<20 - 64<<10} {
		for shift := -12; shift <= 2; shift++ {
			lines, tail := strings.Repeat("\n", edge+shift), strings.Repeat(" ", 100<<10)
			got := guard(t, save(t, map[string]string{"hit": lines + "north/mill" + tail, "miss": lines + "upnorth/mill" + tail, "miss2": lines + "north/mills" + tail})).Mentions
			if len(got) != 1 || got[0].Path != "hit" || got[0].Line != edge+shift+1 {
				t.Errorf("at %d%+d: got %v", edge, shift, got)
			}
		}
	}
}

func TestGuardReadsPathsAndLinks(t *testing.T) {
	dir := save(t, map[string]string{"a/North/Mill/x": "", "b/north__mill.py": "", "c": "one\n" + mill, ".git/config": mill, "d/.git/config": mill})
	check(t, os.Symlink("/mirrors/north+mill", filepath.Join(dir, "e")), os.MkdirAll(filepath.Join(dir, "north/mill"), 0o700))
	empty := digest.FromString("")
	tree, err := census.TreeDigest(dir)
	check(t, err)
	want := census.GuardReport{Tree: tree, Files: 5, Mentions: []census.Mention{
		{Path: "a/North/Mill/x", Digest: empty, Repository: mill},
		{Path: "b/north__mill.py", Digest: empty, Repository: mill},
		{Path: "c", Line: 2, Digest: digest.FromString("one\n" + mill), Repository: mill},
		{Path: "d/.git/config", Line: 1, Digest: digest.FromString(mill), Repository: mill},
		{Path: "e", Digest: digest.FromString("/mirrors/north+mill"), Repository: mill},
		{Path: "north/mill", Repository: mill},
	}}
	if diff := cmp.Diff(want, guard(t, dir)); diff != "" {
		t.Error(diff)
	}
}

func TestTreeDigestCoversPathsAndContent(t *testing.T) {
	of := func(files map[string]string) digest.Digest { return guard(t, save(t, files)).Tree }
	base := of(map[string]string{"a": "1"})
	if base != of(map[string]string{"a": "1", ".git/HEAD": "x"}) || base == of(map[string]string{"a": "2"}) || base == of(map[string]string{"b": "1"}) {
		t.Error("the digest must follow paths and content, and nothing else")
	}
}

func TestGuardFailsClosed(t *testing.T) {
	withSocket := save(t, map[string]string{"a": ""})
	socket, err := net.Listen("unix", filepath.Join(withSocket, "s"))
	check(t, err)
	defer socket.Close()
	dirs := map[string]string{
		"no such file":   filepath.Join(t.TempDir(), "absent"),
		"holds no files": t.TempDir(),
		"cannot read":    withSocket,
		"unexpected EOF": save(t, map[string]string{"a": gzipped(t, strings.Repeat("text ", 900))[:30]}),
		"xz":             save(t, map[string]string{"a": "\xfd7zXZ\x00"}),
		"times its size": save(t, map[string]string{"a": gzipped(t, strings.Repeat("x", 32<<20))}),
	}
	if os.Geteuid() > 0 {
		dirs["permission denied"] = save(t, map[string]string{"a": ""})
		check(t, os.Chmod(filepath.Join(dirs["permission denied"], "a"), 0))
	}
	for want, dir := range dirs {
		if _, err := census.Guard(t.Context(), dir, heldOut, census.Exceptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnExceptionIsOnePathAndOneDigest(t *testing.T) {
	sum := digest.FromString(mill)
	dir := save(t, map[string]string{"old/notes": mill, "old/copy": mill, "old/edited": mill + "\n"})
	report := guard(t, dir, census.Exception{Path: "old/notes", Digest: sum}, census.Exception{Path: "old/edited", Digest: sum})
	if m := report.Mentions; report.Excepted != 1 || len(m) != 2 || m[0].Path != "old/copy" || m[1].Path != "old/edited" {
		t.Errorf("got %+v", report)
	}
	for _, path := range []string{"old", "old/", "old/*", "old/note?", "old/[n]otes", "**", ".", "../old/notes", "/old/notes"} {
		if _, err := census.Guard(t.Context(), dir, heldOut, census.Exceptions{Files: []census.Exception{{Path: path, Digest: sum}}}); err == nil {
			t.Errorf("the exception %q was accepted", path)
		}
	}
}

func TestReadExceptions(t *testing.T) {
	sum := digest.FromString(mill)
	want := census.Exceptions{Files: []census.Exception{{Path: "old/a b", Digest: sum}}}
	for _, text := range []string{
		"# reviewed\n" + sum.Encoded() + "  ./old/a b\r\n" + sum.Encoded() + " *old/a b\n",
		"Hash,Path\n" + strings.ToUpper(sum.Encoded()) + `,old\a b`,
		`{"files": [{"path": "old/a b", "digest": "` + sum.String() + `"}]}`,
	} {
		got, err := census.ReadExceptions(saveOne(t, text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
	for _, text := range []string{"old/a\n", sum.Encoded() + "  old/*", sum.Encoded() + "  old/", "path,digest\nold/a,", "path,digest\nold/a,*", `["old/a"]`} {
		if got, err := census.ReadExceptions(saveOne(t, text)); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

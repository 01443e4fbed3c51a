package syntax

import (
	"bytes"
	"hash/crc32"
	"slices"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/assaybench/assay/population"
	"github.com/assaybench/assay/population/internal/align"
)

// recentTrees keeps the faultless trees of the last long texts. Sourcing parses the
// same files over and over, a few lines apart, and need only pay for those lines.
type recentTrees struct {
	mu sync.Mutex
	// kept has the oldest first.
	kept []*keptTree
}

const (
	// shortestKept is the length under which a text is parsed as quickly as it is compared.
	shortestKept = 2 << 10
	// A tree takes some fifty times the memory of its code, less what it shares with others.
	maxKeptCode  = 6 << 20
	maxKeptTrees = 256
)

// A keptTree never changes. Its tree is used only under the lock.
type keptTree struct {
	language  sitter.Language
	text      []byte
	sample    []uint32
	tree      *sitter.Tree
	outline   population.Outline
	interiors []interior
	// weight counts the bytes of code, and a tenth of those of comments.
	weight int
}

// A revision is a text to parse, with the kept one that is most like it, if any is.
type revision struct {
	language sitter.Language
	source   []byte
	sample   []uint32

	base  *keptTree
	hunks []align.Hunk
	// edited is a copy of the base's tree that has been told of the hunks.
	edited *sitter.Tree
}

func (t *recentTrees) nearest(g treeGrammar, source []byte) *revision {
	r := &revision{language: *g.language(), source: source}
	if len(source) < shortestKept {
		return r
	}
	r.sample = sampleLines(source)
	t.mu.Lock()
	most := len(r.sample) / 4
	for _, kept := range slices.Backward(t.kept) {
		if kept.language != r.language {
			continue
		}
		if shared := countShared(kept.sample, r.sample); shared > most {
			r.base, most = kept, shared
		}
	}
	if r.base != nil {
		r.edited = r.base.tree.Copy()
	}
	t.mu.Unlock()
	if r.base != nil {
		r.hunks = align.Hunks(r.base.text, source)
		r.edit()
	}
	return r
}

// edit tells the tree of each hunk in turn, so that all before the hunk is already the new text.
func (r *revision) edit() {
	var start sitter.Point
	done := 0
	for _, hunk := range r.hunks {
		removed, added := r.base.text[hunk.OldStart:hunk.OldEnd], r.source[hunk.NewStart:hunk.NewEnd]
		start, done = advanced(start, r.source[done:hunk.NewStart]), hunk.NewStart
		r.edited.Edit(sitter.EditInput{
			StartIndex: narrow(done), OldEndIndex: narrow(done + len(removed)), NewEndIndex: narrow(hunk.NewEnd),
			StartPoint: start, OldEndPoint: advanced(start, removed), NewEndPoint: advanced(start, added),
		})
	}
}

// advanced returns where a text ends if it starts a line.
func advanced(start sitter.Point, text []byte) sitter.Point {
	return sitter.Point{Row: start.Row + narrow(bytes.Count(text, []byte{'\n'})), Column: narrow(len(text) - 1 - bytes.LastIndexByte(text, '\n'))}
}

func narrow(n int) uint32 { return uint32(n) } //nolint:gosec // Tree-sitter counts bytes in 32 bits.

func (t *recentTrees) keep(r *revision, tree *sitter.Tree, outline population.Outline, interiors []interior) {
	if len(r.sample) == 0 || tree.RootNode().HasError() {
		return
	}
	// The caller owns the outline.
	outline.Functions, outline.Statements = slices.Clone(outline.Functions), slices.Clone(outline.Statements)
	outline.Comments, outline.Errors = slices.Clone(outline.Comments), slices.Clone(outline.Errors)
	weight := len(r.source)
	for _, comment := range outline.Comments {
		weight -= (comment.End - comment.Start) * 9 / 10
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// A near copy takes its base's place, which leaves room for revisions that are far apart.
	if i := slices.Index(t.kept, r.base); i >= 0 && 50*countShared(r.base.sample, r.sample) >= 49*len(r.base.sample) {
		t.drop(i)
	}
	t.kept = append(t.kept, &keptTree{r.language, bytes.Clone(r.source), r.sample, tree.Copy(), outline, interiors, weight})
	size := 0
	for i := len(t.kept) - 1; i >= 0; i-- {
		if size += t.kept[i].weight; size > maxKeptCode || len(t.kept)-i > maxKeptTrees {
			t.drop(i)
		}
	}
}

func (t *recentTrees) drop(i int) {
	t.kept[i].tree.Close()
	t.kept = slices.Delete(t.kept, i, i+1)
}

// sampleLines returns the lowest hashes of a text's longer lines. Texts share about as many of those as of their lines.
func sampleLines(source []byte) []uint32 {
	const shortestLine, sampleSize, bytesPerLine = 24, 128, 64
	// Most hashes of a long text cannot be among the lowest, and are not worth sorting.
	ceiling := ^uint32(0) / narrow(1+len(source)/(4*sampleSize*bytesPerLine))
	var hashes []uint32
	for line := range bytes.Lines(source) {
		if len(line) < shortestLine {
			continue
		}
		if hash := crc32.Checksum(line, castagnoli); hash <= ceiling {
			hashes = append(hashes, hash)
		}
	}
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	return hashes[:min(len(hashes), sampleSize)]
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// countShared counts the numbers that two ascending lists both have.
func countShared(a, b []uint32) (shared int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			a, b, shared = a[1:], b[1:], shared+1
		}
	}
	return shared
}

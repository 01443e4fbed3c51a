package git

import (
	"encoding/binary"
	"slices"
	"sort"
)

// A rope is an object as a list of pieces of a whole object and of deltas. Applying
// a delta to one copies no content, so the versions in between cost almost nothing.
type rope struct {
	kind    byte
	sources [][]byte
	pieces  []piece
	// held is the memory that the rope keeps alive, and added the part of it that its base does not.
	held, added int
}

// A piece is the bytes of a source that begin at from, and reach up to end in the object.
// It has no pointer, so the garbage collector need not look at it.
type piece struct{ source, from, end int32 }

const pieceSize, sourceSize, ropeSize = 12, 24, 160

func whole(kind byte, data []byte) *rope {
	cost := len(data) + ropeSize
	return &rope{kind: kind, sources: [][]byte{data}, pieces: []piece{{end: int32(len(data))}}, held: cost, added: cost}
}

func (r *rope) size() int32 { return r.start(len(r.pieces)) }

// start returns the offset in the object of the i-th piece.
func (r *rope) start(i int) int32 {
	if i == 0 {
		return 0
	}
	return r.pieces[i-1].end
}

// bytes returns the content, which may be shared.
func (r *rope) bytes() []byte {
	if len(r.sources) == 1 {
		return r.sources[0]
	}
	content := make([]byte, r.size())
	for i, p := range r.pieces {
		copy(content[r.start(i):p.end], r.sources[p.source][p.from:])
	}
	return content
}

// apply returns the object that a delta makes of r. It works in scratch, which it may grow.
func (r *rope) apply(delta []byte, scratch *[]piece) (*rope, error) {
	baseSize, n := binary.Uvarint(delta)
	if n <= 0 || baseSize != uint64(r.size()) {
		return nil, errAskGit
	}
	size, m := binary.Uvarint(delta[n:])
	if m <= 0 || size > maxUnpacked {
		return nil, errAskGit
	}
	next := &rope{kind: r.kind, sources: append(slices.Clip(r.sources), delta), pieces: (*scratch)[:0]}
	for rest := delta[n+m:]; len(rest) > 0; {
		op := int(rest[0])
		rest = rest[1:]
		switch {
		case op&0x80 != 0:
			var from, length int64
			if from, length, rest = copyArguments(op, rest); length < 0 || from+length > int64(r.size()) {
				return nil, errAskGit
			}
			next.copy(r, int32(from), int32(from+length))
		case op == 0 || op > len(rest):
			return nil, errAskGit
		default:
			next.pieces = append(next.pieces, piece{int32(len(r.sources)), int32(len(delta) - len(rest)), next.size() + int32(op)})
			rest = rest[op:]
		}
		if next.size() > int32(size) || len(next.pieces) > maxUnpacked/pieceSize {
			return nil, errAskGit
		}
	}
	*scratch = next.pieces
	if len(next.pieces) > int(next.size())/48 {
		return whole(r.kind, next.bytes()), nil // The list of pieces has become more work than the content.
	}
	next.pieces = slices.Clone(next.pieces)
	next.added = len(delta) + cap(next.pieces)*pieceSize + cap(next.sources)*sourceSize + ropeSize
	next.held = r.held + next.added
	return next, nil
}

// copyArguments decodes the bytes that the bits of op call for. The length is negative if some are lacking.
func copyArguments(op int, data []byte) (from, length int64, rest []byte) {
	var packed int64
	for bit := range 7 {
		if op>>bit&1 == 0 {
			continue
		}
		if len(data) == 0 {
			return 0, -1, nil
		}
		packed, data = packed|int64(data[0])<<(8*bit), data[1:]
	}
	if from, length = packed&0xffffffff, packed>>32; length == 0 {
		length = 0x10000
	}
	return from, length, data
}

// copy appends the bytes of base from one offset up to another.
func (r *rope) copy(base *rope, from, to int32) {
	shift := r.size() - from
	for i := sort.Search(len(base.pieces), func(i int) bool { return base.pieces[i].end > from }); from < to; i++ {
		p := base.pieces[i]
		end := min(p.end, to)
		r.pieces = append(r.pieces, piece{p.source, p.from + from - base.start(i), end + shift})
		from = end
	}
}

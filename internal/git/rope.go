package git

import (
	"bytes"
	"encoding/binary"
	"sort"
)

// A rope is an object as a list of pieces of its base and of deltas. Applying a
// delta to one copies no content, so the versions in between cost almost nothing.
type rope struct {
	kind   byte
	size   int
	pieces []piece
	// held is the memory that the rope keeps alive, and added the part of it that its base does not.
	held, added int
}

type piece struct {
	data []byte
	// end is the offset in the object just past this piece.
	end int
}

const pieceOverhead, ropeOverhead = 32, 128

func whole(kind byte, data []byte) *rope {
	cost := len(data) + ropeOverhead
	return &rope{kind: kind, size: len(data), pieces: []piece{{data, len(data)}}, held: cost, added: cost}
}

// bytes returns the content, which may be shared.
func (r *rope) bytes() []byte {
	if len(r.pieces) == 1 {
		return r.pieces[0].data[:r.size:r.size]
	}
	parts := make([][]byte, len(r.pieces))
	for i, p := range r.pieces {
		parts[i] = p.data
	}
	return bytes.Join(parts, nil)
}

func (r *rope) add(data []byte) {
	r.size += len(data)
	r.pieces = append(r.pieces, piece{data, r.size})
}

// apply returns the object that a delta makes of r.
func (r *rope) apply(delta []byte) (*rope, error) {
	baseSize, n := binary.Uvarint(delta)
	if n <= 0 || baseSize != uint64(r.size) {
		return nil, errAskGit
	}
	size, m := binary.Uvarint(delta[n:])
	if m <= 0 || size > maxUnpacked {
		return nil, errAskGit
	}
	// Past this, the list of pieces is more work than the content.
	if len(r.pieces) > 8 && len(r.pieces) > r.size/128 {
		flat := whole(r.kind, r.bytes())
		next, err := flat.apply(delta)
		if err == nil {
			next.added = next.held
		}
		return next, err
	}
	next := &rope{kind: r.kind, pieces: make([]piece, 0, len(r.pieces)+min(len(delta)/8, 64)+2)}
	for rest := delta[n+m:]; len(rest) > 0; {
		op := int(rest[0])
		rest = rest[1:]
		switch {
		case op&0x80 != 0:
			var from, length int64
			if from, length, rest = copyArguments(op, rest); length < 0 || from+length > int64(r.size) {
				return nil, errAskGit
			}
			next.copy(r, int(from), int(length))
		case op == 0 || op > len(rest):
			return nil, errAskGit
		default:
			next.add(rest[:op])
			rest = rest[op:]
		}
		if next.size > int(size) || len(next.pieces) > maxUnpacked/pieceOverhead {
			return nil, errAskGit
		}
	}
	next.added = len(delta) + cap(next.pieces)*pieceOverhead + ropeOverhead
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

func (r *rope) copy(base *rope, from, length int) {
	for i := sort.Search(len(base.pieces), func(i int) bool { return base.pieces[i].end > from }); length > 0; i++ {
		p := base.pieces[i]
		data := p.data[len(p.data)-(p.end-from):]
		data = data[:min(len(data), length)]
		r.add(data)
		from, length = from+len(data), length-len(data)
	}
}

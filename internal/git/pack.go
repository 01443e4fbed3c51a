package git

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"syscall"
)

// errAskGit means that an object cannot be read in this process, whatever the
// cause. Git then has the last word on whether it is missing or corrupt.
var errAskGit = errors.New("not readable in process")

// maxPacks bounds the files that one repository keeps open.
const maxPacks = 16

// A pack is a pack file with its version 2 index, as gitformat-pack(5) describes them.
// They are read, not mapped, so that they neither count as memory nor fault when cut short.
type pack struct {
	index, data *os.File
	// fanout[b] counts the objects whose id begins with a byte below b.
	fanout [257]int64
}

// openPacks opens the largest packs of an object directory.
func openPacks(objects string) (packs []*pack) {
	dir := filepath.Join(objects, "pack")
	entries, _ := os.ReadDir(dir)
	var stems []string
	sizes := map[string]int64{}
	for _, entry := range entries {
		stem, isIndex := strings.CutSuffix(filepath.Join(dir, entry.Name()), ".idx")
		if info, err := entry.Info(); isIndex && err == nil {
			stems, sizes[stem] = append(stems, stem), info.Size()
		}
	}
	slices.SortFunc(stems, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, stem := range stems[:min(len(stems), maxPacks)] {
		p := &pack{}
		if p.open(stem) == nil {
			packs = append(packs, p)
		} else {
			p.close()
		}
	}
	return packs
}

const (
	indexMagic = "\xfftOc\x00\x00\x00\x02"
	indexIDsAt = int64(len(indexMagic) + 4*256)
)

func (p *pack) open(stem string) (err error) {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK // Opening a named pipe must not wait.
	if p.index, err = os.OpenFile(stem+".idx", flags, 0); err != nil {
		return err
	}
	if p.data, err = os.OpenFile(stem+".pack", flags, 0); err != nil {
		return err
	}
	var header [indexIDsAt]byte
	if _, err := p.index.ReadAt(header[:], 0); err != nil || string(header[:len(indexMagic)]) != indexMagic {
		return errAskGit
	}
	for b := range 256 {
		p.fanout[b+1] = int64(binary.BigEndian.Uint32(header[len(indexMagic)+4*b:]))
	}
	if !slices.IsSorted(p.fanout[:]) {
		return errAskGit
	}
	return nil
}

func (p *pack) close() {
	_, _ = p.index.Close(), p.data.Close() // They were only read, and may be nil.
}

// find returns the offset of an object in the pack.
func (p *pack) find(id []byte) (int64, error) {
	place, err := p.search(id)
	if err != nil {
		return 0, err
	}
	var word [8]byte
	count := p.fanout[256]
	offsets := indexIDsAt + count*int64(len(id)+4)
	if _, err := p.index.ReadAt(word[:4], offsets+4*place); err != nil {
		return 0, err
	}
	const isLarge = 1 << 31
	offset := int64(binary.BigEndian.Uint32(word[:]))
	if offset < isLarge {
		return offset, nil
	}
	_, err = p.index.ReadAt(word[:], offsets+4*count+8*(offset-isLarge))
	return int64(binary.BigEndian.Uint64(word[:])), err
}

// search returns an id's place in the index. Ids are spread evenly, so the first guess is mostly near enough.
func (p *pack) search(id []byte) (int64, error) {
	const window = 64
	var buffer [window * 32]byte
	size := len(id)
	low, high := p.fanout[id[0]], p.fanout[int(id[0])+1]
	for guess := low + (high-low)*int64(id[1])/256; low < high; guess = (low + high) / 2 {
		first := max(low, min(guess-window/2, high-window))
		count := int(min(window, high-first))
		ids := buffer[:count*size]
		if _, err := p.index.ReadAt(ids, indexIDsAt+first*int64(size)); err != nil {
			return 0, err
		}
		switch i, found := sort.Find(count, func(i int) int { return bytes.Compare(id, ids[i*size:][:size]) }); {
		case found:
			return first + int64(i), nil
		case i == 0:
			high = first
		case i == count:
			low = first + int64(count)
		default:
			return 0, errAskGit
		}
	}
	return 0, errAskGit
}

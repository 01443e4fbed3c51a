package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // Git names objects with it.
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// A reader is one long-lived "git cat-file --batch", used by one caller at a time.
type reader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (r *Repo) startReader(ctx context.Context) (*reader, error) {
	cmd := r.onObjects(context.WithoutCancel(ctx), "cat-file", "--batch")
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, failure(cmd, err, "")
	}
	return &reader{cmd: cmd, in: in, out: bufio.NewReaderSize(out, 1<<16)}, nil
}

func (rd *reader) kill() { _ = rd.cmd.Process.Kill() }

func (rd *reader) stop() {
	rd.kill()
	_ = rd.cmd.Wait()
}

// A readerPool keeps idle readers. There are as many as there have been concurrent callers.
type readerPool struct {
	mu     sync.Mutex
	idle   []*reader
	closed bool
}

func (p *readerPool) take() *reader {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	rd := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return rd
}

func (p *readerPool) put(rd *reader) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		rd.stop()
		return
	}
	p.idle = append(p.idle, rd)
}

func (p *readerPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, rd := range p.idle {
		rd.stop()
	}
	p.idle, p.closed = nil, true
}

// copyObject writes an object of the wanted kind to w, and checks it against its id.
func (r *Repo) copyObject(ctx context.Context, w io.Writer, id ID, kind string, limit int64) error {
	rd, release, err := r.borrow(ctx)
	if err != nil {
		return err
	}
	inStep := false
	if _, err = io.WriteString(rd.in, r.request(id)); err == nil {
		inStep, err = rd.answer(w, r.newHash(), id, kind, limit)
	}
	release(inStep)
	return rd.explain(ctx, id, kind, inStep, err)
}

// borrow returns a reader that dies with ctx. Release keeps it only if it owes no answer.
func (r *Repo) borrow(ctx context.Context) (rd *reader, release func(inStep bool), err error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	if rd = r.readers.take(); rd == nil {
		if rd, err = r.startReader(ctx); err != nil {
			return nil, nil, err
		}
	}
	unwatch := context.AfterFunc(ctx, rd.kill)
	return rd, func(inStep bool) {
		if unwatch() && inStep {
			r.readers.put(rd)
		} else {
			rd.stop()
		}
	}, nil
}

// request returns the line that asks for an object. Anything but a full id asks for one that cannot exist.
func (r *Repo) request(id ID) string {
	length := 2 * sha1.Size
	if r.sha256 {
		length = 2 * sha256.Size
	}
	if len(id) != length || !isHex(string(id)) {
		return strings.Repeat("0", length) + "\n"
	}
	return string(id) + "\n"
}

// explain says why an answer failed. A reader that is out of step must have been released.
func (rd *reader) explain(ctx context.Context, id ID, kind string, inStep bool, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case !inStep && errors.Is(err, io.ErrUnexpectedEOF) && rd.cmd.ProcessState.Exited():
		// Git gives up on an object that it cannot unpack.
		return fmt.Errorf("%s %s: %w: %w", kind, id, ErrCorrupt, err)
	default:
		return fmt.Errorf("%s %s: %w", kind, id, err)
	}
}

var errEndedEarly = fmt.Errorf("git cat-file ended early: %w", io.ErrUnexpectedEOF)

// answer reads the answer to one request. It also reports whether all of it was consumed.
func (rd *reader) answer(w io.Writer, sum hash.Hash, id ID, kind string, limit int64) (inStep bool, err error) {
	header, err := rd.out.ReadString('\n')
	if err != nil {
		return false, errEndedEarly
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		return true, ErrMissing
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	switch {
	case err != nil:
		return false, err
	case fields[1] != kind:
		return false, fmt.Errorf("is a %s: %w", fields[1], ErrCorrupt)
	case size > limit:
		return false, ErrTooLarge
	}
	if buffer, ok := w.(*bytes.Buffer); ok {
		buffer.Grow(int(min(size, 1<<26)))
	}
	_, _ = fmt.Fprintf(sum, "%s %d\x00", kind, size)
	if _, err := io.CopyN(io.MultiWriter(w, sum), rd.out, size); err != nil {
		if errors.Is(err, io.EOF) {
			err = errEndedEarly
		}
		return false, err
	}
	if _, err := rd.out.Discard(1); err != nil {
		return false, errEndedEarly
	}
	if hex.EncodeToString(sum.Sum(nil)) != string(id) {
		return true, ErrCorrupt
	}
	return true, nil
}

func (r *Repo) newHash() hash.Hash {
	if r.sha256 {
		return sha256.New()
	}
	return sha1.New() //nolint:gosec // Git names objects with it.
}

func isHex(s string) bool { return s != "" && strings.Trim(s, "0123456789abcdef") == "" }

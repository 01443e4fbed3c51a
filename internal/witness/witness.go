// Package witness asks a witness for its cosignature, as c2sp.org/tlog-witness specifies.
package witness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/sumdb/tlog"
)

// The answers that asking again will not change.
var (
	ErrUnknownLog   = errors.New("it does not know this ledger")
	ErrOtherHistory = errors.New("it has cosigned another history of this ledger")
)

const (
	timeout       = 30 * time.Second
	maxAnswerSize = 64 << 10
)

// A Log is a Merkle tree whose checkpoints can be signed.
type Log struct {
	Size int64
	Tree tlog.HashReader
	// Checkpoint returns the signed note for the first size leaves.
	Checkpoint func(size int64) ([]byte, error)
}

// Cosign returns the signature lines of the witness at url for the whole log. They have not been verified.
func (l Log) Cosign(ctx context.Context, url string) ([]byte, error) {
	_, signatures, err := l.submit(ctx, url, func(int64) int64 { return l.Size })
	return signatures, err
}

// Confirm has the witness cosign only as much of the log as it has seen before, which commits it to nothing more.
func (l Log) Confirm(ctx context.Context, url string) (size int64, signatures []byte, _ error) {
	return l.submit(ctx, url, func(known int64) int64 { return known })
}

func (l Log) submit(ctx context.Context, url string, sizeAfter func(known int64) int64) (int64, []byte, error) {
	// The first refusal tells us what the witness knows. More come only if another process is writing to it too.
	const tries = 4
	var known int64
	for range tries {
		size := sizeAfter(known)
		request, err := l.request(known, size)
		if err != nil {
			return 0, nil, err
		}
		status, answer, err := post(ctx, strings.TrimSuffix(url, "/")+"/add-checkpoint", request)
		if err != nil {
			return 0, nil, err
		}
		switch status {
		case http.StatusOK:
			return size, answer, nil
		case http.StatusForbidden, http.StatusNotFound:
			return 0, nil, ErrUnknownLog
		case http.StatusUnprocessableEntity:
			return 0, nil, ErrOtherHistory
		case http.StatusConflict:
			said, err := strconv.ParseUint(strings.TrimSpace(string(answer)), 10, 63)
			if err != nil && known != size {
				return 0, nil, errors.New("it answered 409 Conflict without a size")
			} else if err != nil || int64(said) == known {
				return 0, nil, ErrOtherHistory
			}
			if known = int64(said); known > l.Size {
				return 0, nil, fmt.Errorf("%w, of %d entries, where this store has %d", ErrOtherHistory, known, l.Size)
			}
		default:
			return 0, nil, fmt.Errorf("it answered %d %s", status, http.StatusText(status))
		}
	}
	return 0, nil, errors.New("what it has seen keeps changing")
}

func (l Log) request(known, size int64) ([]byte, error) {
	request := fmt.Appendf(nil, "old %d\n", known)
	if known > 0 {
		proof, err := tlog.ProveTree(size, known, l.Tree)
		if err != nil {
			return nil, err
		}
		for _, hash := range proof {
			request = fmt.Appendln(request, hash)
		}
	}
	checkpoint, err := l.Checkpoint(size)
	return append(append(request, '\n'), checkpoint...), err
}

func post(ctx context.Context, url string, body []byte) (status int, answer []byte, _ error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
	return response.StatusCode, answer, err
}

package s3store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/s3store"
)

func (s server) faults(t *testing.T) {
	t.Run("create is retried", s.createIsRetried)
	t.Run("lost race and reply", s.lostRaceAndReply)
	t.Run("endless conflict", s.endlessConflict)
	t.Run("damaged upload", s.damagedUpload)
	t.Run("download is retried", s.downloadIsRetried)
	t.Run("range is ignored", s.rangeIsIgnored)
	t.Run("failure is not absence", s.failureIsNotAbsence)
	t.Run("paged listing", s.pagedListing)
	t.Run("no versions", s.noVersions)
	t.Run("unsafe server", s.unsafeServer)
	t.Run("locking server", s.lockingServer)
	t.Run("probe is forbidden", s.probeIsForbidden)
}

func loseReply(x exchange) {
	x.forward()
	x.hangUp()
}

func conflict(x exchange) { x.refuse(http.StatusConflict, "ConditionalRequestConflict") }

func wantFile(t *testing.T, backend store.Backend, want string) {
	t.Helper()
	got, err := backend.Get(t.Context(), "file", 0, -1)
	if err != nil || string(got) != want {
		t.Errorf("the file holds %q (%v), want %q", got, err, want)
	}
}

func (s server) createIsRetried(t *testing.T) {
	for name, fault := range map[string]func(exchange){
		"conflict":     conflict,
		"slow down":    func(x exchange) { x.refuse(http.StatusServiceUnavailable, "SlowDown") },
		"lost request": exchange.hangUp,
		"lost reply":   loseReply,
		"error after success": func(x exchange) {
			x.forward()
			x.refuse(http.StatusInternalServerError, "InternalError")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inject, puts := first(2, http.MethodPut, fault)
			s.proxy(t, inject)
			backend := s.open(t)
			check(t, backend.Create(t.Context(), "file", []byte("mine")))
			if puts.Load() != 3 {
				t.Errorf("the create took %d requests, want 3", puts.Load())
			}
			wantFile(t, backend, "mine")
		})
	}
}

// A rival with the very same bytes must still be told apart from our own lost success.
func (s server) lostRaceAndReply(t *testing.T) {
	check(t, s.open(t).Create(t.Context(), "file", []byte("same")))
	inject, _ := first(1, http.MethodPut, loseReply)
	s.proxy(t, inject)
	if err := s.open(t).Create(t.Context(), "file", []byte("same")); !errors.Is(err, store.ErrExists) {
		t.Errorf("got error %v, want ErrExists", err)
	}
}

func (s server) endlessConflict(t *testing.T) {
	inject, puts := first(1000, http.MethodPut, conflict)
	s.proxy(t, inject)
	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	err := s.open(t).Create(t.Context(), "file", nil)
	wantError(t, err, "ConditionalRequestConflict")
	if errors.Is(err, store.ErrExists) || puts.Load() != 2 {
		t.Errorf("got %v after %d requests, want 2 requests and no claim that the file exists", err, puts.Load())
	}
}

func (s server) damagedUpload(t *testing.T) {
	inject, _ := first(1, http.MethodPut, func(x exchange) {
		x.Body = io.NopCloser(strings.NewReader("mime"))
		x.reply(x.forward())
	})
	s.proxy(t, inject)
	wantError(t, s.open(t).Create(t.Context(), "file", []byte("mine")), "BadDigest")
}

func (s server) downloadIsRetried(t *testing.T) {
	inject, gets := first(3, http.MethodGet, func(x exchange) {
		reply := x.forward()
		reply.Body.Truncate(4)
		x.reply(reply)
	})
	s.proxy(t, inject)
	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	backend := s.open(t)
	check(t, backend.Create(t.Context(), "file", []byte("the whole file")))
	_, err := backend.Get(t.Context(), "file", 0, -1)
	wantError(t, err, "broke off")
	wantFile(t, backend, "the whole file")
	if gets.Load() != 4 {
		t.Errorf("two reads took %d requests, want 4", gets.Load())
	}
}

func (s server) rangeIsIgnored(t *testing.T) {
	s.proxy(t, func(x exchange) bool {
		x.Header.Del("Range")
		return false
	})
	backend := s.open(t)
	check(t, backend.Create(t.Context(), "file", []byte("0123456789")))
	for offset, want := range map[int64]string{0: "012", 4: "456", 9: "9", 20: ""} {
		if got, err := backend.Get(t.Context(), "file", offset, 3); err != nil || string(got) != want {
			t.Errorf("3 bytes from %d are %q (%v), want %q", offset, got, err, want)
		}
	}
}

// A store that took these for a missing file would see a spent population as unspent.
func (s server) failureIsNotAbsence(t *testing.T) {
	for code, status := range map[string]int{"AccessDenied": http.StatusForbidden, "NoSuchBucket": http.StatusNotFound} {
		inject, _ := first(1, http.MethodGet, func(x exchange) { x.refuse(status, code) })
		s.proxy(t, inject)
		if _, err := s.open(t).Get(t.Context(), "file", 0, -1); err == nil || errors.Is(err, store.ErrNotFound) {
			t.Errorf("%s gave error %v, want one that is not ErrNotFound", code, err)
		}
	}
}

func (s server) pagedListing(t *testing.T) {
	var pages atomic.Int32
	var dropToken atomic.Bool
	s.proxy(t, func(x exchange) bool {
		if !x.shortenPages() {
			return false
		}
		pages.Add(1)
		reply := x.forward()
		if dropToken.Load() {
			token := regexp.MustCompile(`<NextContinuationToken>.*</NextContinuationToken>`)
			reply.Body = bytes.NewBuffer(token.ReplaceAll(reply.Body.Bytes(), nil))
			reply.Header().Del("Content-Length")
		}
		x.reply(reply)
		return true
	})
	backend := s.open(t)
	var want []store.File
	for i := range 7 {
		want = append(want, store.File{Key: fmt.Sprintf("d%d/%d", i/3, i), Size: 1})
		check(t, backend.Create(t.Context(), want[i].Key, []byte("x")))
	}
	pages.Store(0)
	got, err := backend.List(t.Context(), "")
	check(t, err)
	if diff := cmp.Diff(want, got); diff != "" || pages.Load() < 4 {
		t.Errorf("listing in %d pages (-want +got):\n%s", pages.Load(), diff)
	}
	dropToken.Store(true)
	_, err = backend.List(t.Context(), "")
	wantError(t, err, "cut the listing short")
}

func (s server) noVersions(t *testing.T) {
	s.proxy(t, func(x exchange) bool {
		if x.URL.Query().Has("versions") {
			x.refuse(http.StatusNotImplemented, "NotImplemented")
		}
		return x.URL.Query().Has("versions")
	})
	backend := s.open(t)
	check(t, backend.Create(t.Context(), "file", []byte("x")))
	check(t, backend.Delete(t.Context(), "file"))
	if left := s.remains(t, ""); left != nil {
		t.Errorf("left behind: %v", left)
	}
}

func (s server) unsafeServer(t *testing.T) {
	var written sync.Map
	for name, fault := range map[string]func(exchange){
		"ignores the condition": func(x exchange) {
			x.Header.Del("If-None-Match")
			x.reply(x.forward())
		},
		"checks and later writes": func(x exchange) {
			if _, taken := written.Load(x.URL.Path); taken {
				x.refuse(http.StatusPreconditionFailed, "PreconditionFailed")
				return
			}
			time.Sleep(200 * time.Millisecond) // However busy the machine, both checks come first.
			x.Header.Del("If-None-Match")
			reply := x.forward()
			written.Store(x.URL.Path, true)
			x.reply(reply)
		},
		"does not implement it": func(x exchange) { x.refuse(http.StatusNotImplemented, "NotImplemented") },
		"always fails it":       func(x exchange) { x.refuse(http.StatusPreconditionFailed, "PreconditionFailed") },
	} {
		t.Run(name, func(t *testing.T) {
			s.proxy(t, func(x exchange) bool {
				if x.Method == http.MethodPut {
					fault(x)
				}
				return x.Method == http.MethodPut
			})
			_, err := s3store.Open(t.Context(), s.address(t))
			wantError(t, err, "does not enforce conditional writes")
			if left := s.remains(t, ""); left != nil {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

// A server may make one create wait for another's upload.
func (s server) lockingServer(t *testing.T) {
	var lock sync.Mutex
	s.proxy(t, func(x exchange) bool {
		lock.Lock()
		defer lock.Unlock()
		x.reply(x.forward())
		return true
	})
	check(t, s.open(t).Create(t.Context(), "file", nil))
}

// Credentials that can write everywhere but the probe must not skip the check.
func (s server) probeIsForbidden(t *testing.T) {
	s.proxy(t, func(x exchange) bool {
		probing := strings.Contains(x.URL.Path, "/.probe/")
		if probing {
			x.refuse(http.StatusForbidden, "AccessDenied")
		}
		return probing
	})
	wantError(t, s.open(t).Create(t.Context(), "file", nil), "read-only")
}

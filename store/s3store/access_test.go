package s3store_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/s3store"
)

// withoutCredentials configures only a server. A stand-in takes the place of the metadata service, and counts its requests.
func withoutCredentials(t *testing.T, server http.HandlerFunc) (endpoint string, askedMachine *atomic.Int32) {
	askedMachine = new(atomic.Int32)
	bucket, machine := httptest.NewServer(server), httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		askedMachine.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	t.Cleanup(bucket.Close)
	t.Cleanup(machine.Close)
	testenv.S3{Endpoint: bucket.URL}.Setenv(t, testenv.S3User{})
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", machine.URL)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "false")
	return bucket.URL, askedMachine
}

// public serves a back end to anyone, for reading.
func public(t *testing.T, files store.Backend) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.Header.Get("Authorization") != "" {
			t.Errorf("got a write or a signed request: %s %s", r.Method, r.URL)
		}
		if r.URL.Query().Has("list-type") {
			listed, _ := files.List(r.Context(), r.URL.Query().Get("prefix"))
			fmt.Fprint(w, "<ListBucketResult>")
			for _, file := range listed {
				fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>%d</Size></Contents>", file.Key, file.Size)
			}
			fmt.Fprint(w, "</ListBucketResult>")
		} else if data, err := files.Get(r.Context(), strings.TrimPrefix(r.URL.Path, "/evidence/"), 0, -1); err == nil {
			_, _ = w.Write(data)
		} else {
			exchange{client: w}.refuse(http.StatusNotFound, "NoSuchKey")
		}
	}
}

func TestAPublicBucketVerifiesWithoutCredentialsOrAskingTheMachineForAny(t *testing.T) {
	ctx, files := t.Context(), store.Memory()
	original, err := store.Open(ctx, files, store.Options{})
	check(t, err)
	_, err = original.PutBlob(ctx, strings.NewReader("evidence"))
	check(t, err)
	check(t, original.Close())
	_, askedMachine := withoutCredentials(t, public(t, files))

	backend, err := s3store.Open(ctx, "s3://evidence")
	check(t, err)
	s, err := store.Open(ctx, backend, store.Options{MustExist: true})
	check(t, err)
	verified, err := s.Verify(ctx, store.VerifyOptions{})
	check(t, err)
	check(t, s.Close())
	if verified.Objects != 2 || askedMachine.Load() > 0 {
		t.Errorf("verified %+v, and asked the machine %d times", verified, askedMachine.Load())
	}
	wantError(t, backend.Create(ctx, "file", nil), "no AWS credentials")
	if askedMachine.Load() == 0 {
		t.Error("a write did not look for the machine's role")
	}
}

func TestAPrivateBucketNeedsCredentials(t *testing.T) {
	for disabled, wantAsked := range map[string]bool{"true": false, "false": true} {
		_, askedMachine := withoutCredentials(t, func(w http.ResponseWriter, _ *http.Request) {
			exchange{client: w}.refuse(http.StatusForbidden, "AccessDenied")
		})
		t.Setenv("AWS_EC2_METADATA_DISABLED", disabled)
		_, err := s3store.Open(t.Context(), "s3://evidence/store")
		wantError(t, err, "no AWS credentials")
		if asked := askedMachine.Load() > 0; asked != wantAsked {
			t.Errorf("with the metadata service disabled: %s, it was asked: %t", disabled, asked)
		}
	}
}

func TestAServerThatIsDownIsNamedThroughoutItsRetries(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var requests, waits atomic.Int32
	endpoint, _ := withoutCredentials(t, func(w http.ResponseWriter, _ *http.Request) {
		if waits.Load() != 1 {
			t.Errorf("%d waits are open during a request", waits.Load())
		}
		if requests.Add(1) == 2 {
			cancel()
		}
		exchange{client: w}.refuse(http.StatusServiceUnavailable, "SlowDown")
	})
	var named []string
	_, err := s3store.Options{Waiting: func(server string) func() {
		named = append(named, server)
		waits.Add(1)
		return func() { waits.Add(-1) }
	}}.Open(ctx, "s3://evidence/store")
	want := "s3://evidence at " + strings.TrimPrefix(endpoint, "http://")
	if err == nil || requests.Load() != 2 || waits.Load() != 0 || len(named) != 1 || named[0] != want {
		t.Errorf("got %v after %d requests, with %d waits open, for %q", err, requests.Load(), waits.Load(), named)
	}
}

package s3store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store/s3store"
	"github.com/assaybench/assay/store/storetest"
)

// The tests share one server, which is slow to start.
func TestOnSeaweedFS(t *testing.T) {
	testenv.Slow(t)
	s := start(t)
	t.Run("conforms", func(t *testing.T) { check(t, storetest.TestBackend(t.Context(), s.open(t), s.open(t))) })
	t.Run("auditor", s.auditor)
	t.Run("profile", s.profile)
	t.Run("prefixes", s.prefixes)
	t.Run("misconfigured", s.misconfigured)
	t.Run("faults", s.faults)
	t.Run("retention", s.retention) // Last, because it turns versioning on.
}

func (s server) auditor(t *testing.T) {
	check(t, s.open(t).Create(t.Context(), "file", []byte("evidence")))
	s.Setenv(t, s.Auditor)
	backend := s.open(t)
	wantError(t, backend.Create(t.Context(), "other", nil), "read-only")
	wantError(t, backend.Delete(t.Context(), "file"), "read-only")
	wantFile(t, backend, "evidence")
	if left := s.remains(t, ""); len(left) != 1 {
		t.Errorf("the bucket holds %v, want the one file", left)
	}
}

func (s server) profile(t *testing.T) {
	check(t, s.open(t).Create(t.Context(), "file", []byte("evidence")))
	// A proxy that counts shows the profile's endpoint to be the one in use.
	inject, gets := first(0, "GET", nil)
	s.proxy(t, inject)
	dir := t.TempDir()
	for variable, text := range map[string]string{
		"AWS_CONFIG_FILE": fmt.Sprintf("[default]\nendpoint_url = %s\n[profile audit]\nendpoint_url = %s\n",
			s.Endpoint, os.Getenv("AWS_ENDPOINT_URL")),
		"AWS_SHARED_CREDENTIALS_FILE": fmt.Sprintf("[audit]\naws_access_key_id = %s\naws_secret_access_key = %s\n",
			s.Owner.AccessKey, s.Owner.SecretKey),
	} {
		check(t, os.WriteFile(filepath.Join(dir, variable), []byte(text), 0o600))
		t.Setenv(variable, filepath.Join(dir, variable))
	}
	for _, variable := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"} {
		check(t, os.Unsetenv(variable))
	}
	t.Setenv("AWS_PROFILE", "audit")
	wantFile(t, s.open(t), "evidence")
	if gets.Load() != 1 {
		t.Errorf("the profile's endpoint saw %d reads, want 1", gets.Load())
	}
}

func (s server) prefixes(t *testing.T) {
	places := map[string]string{}
	for _, name := range []string{"a", "a/", "ab", "a b+é"} {
		backend, err := s3store.Open(t.Context(), s.address(t)+name)
		check(t, err)
		places[name], err = backend.Place(t.Context())
		check(t, err)
		if name != "a/" {
			check(t, backend.Create(t.Context(), "file", []byte(name)))
		}
		wantFile(t, backend, strings.TrimSuffix(name, "/"))
		if files, err := backend.List(t.Context(), ""); err != nil || len(files) != 1 {
			t.Errorf("prefix %q lists %v (%v), want its one file", name, files, err)
		}
	}
	if places["a"] != places["a/"] || places["a"] == places["ab"] {
		t.Errorf("places are %v, want one for each prefix however it is spelt", places)
	}
}

func (s server) misconfigured(t *testing.T) {
	_, err := s3store.Open(t.Context(), "s3://no-such-bucket/store")
	wantError(t, err, "create the bucket")
	s.Setenv(t, testenv.S3User{AccessKey: s.Owner.AccessKey, SecretKey: "mistyped"})
	_, err = s3store.Open(t.Context(), s.address(t))
	wantError(t, err, "check the credentials")
}

func TestOpenRefusesBadAddresses(t *testing.T) {
	// Were one let through, it would find nothing to talk to.
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_PROFILE", "no-such-profile")
	for address, want := range map[string]string{
		"":                          "s3://bucket/prefix",
		"bucket/prefix":             "s3://bucket/prefix",
		"s3:///prefix":              "s3://bucket/prefix",
		"s3://host.invalid:9000/b":  "AWS_ENDPOINT_URL",
		"https://host.invalid/b":    "AWS_ENDPOINT_URL",
		"s3://bucket/a//b":          "a prefix cannot",
		"s3://bucket/a/../b":        "a prefix cannot",
		"s3://bucket/a?region=x":    "a prefix cannot",
		"s3://key:hunter2@bucket/a": "cannot hold credentials",
		"s3://key:hunter2/x@bucket": "cannot hold credentials",
	} {
		_, err := s3store.Open(t.Context(), address)
		wantError(t, err, want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the error shows the secret: %v", err)
		}
	}
}

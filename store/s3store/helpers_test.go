package s3store_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/s3store"
)

// A server is SeaweedFS, with a client that sees the bucket as it really is.
type server struct {
	testenv.S3
	raw *s3.Client
}

func start(t *testing.T) server {
	t.Helper()
	s := testenv.Seaweed(t)
	s.Setenv(t, s.Owner)
	return server{s, s3.New(s3.Options{
		Region:       "us-east-1",
		BaseEndpoint: &s.Endpoint,
		UsePathStyle: true,
		Credentials:  credentials.NewStaticCredentialsProvider(s.Owner.AccessKey, s.Owner.SecretKey, ""),
	})}
}

// prefix is the test's own part of the bucket.
func prefix(t *testing.T) string { return strings.ReplaceAll(t.Name(), "/", "-") + "/" }

func (s server) address(t *testing.T) string { return "s3://" + s.Bucket + "/" + prefix(t) }

func (s server) open(t *testing.T) store.Backend {
	t.Helper()
	backend, err := s3store.Open(t.Context(), s.address(t))
	check(t, err)
	return backend
}

func (s server) enableVersioning(t *testing.T) {
	t.Helper()
	_, err := s.raw.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket:                  &s.Bucket,
		VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	check(t, err)
}

// remains lists the key of every version and delete marker under the test's prefix.
func (s server) remains(t *testing.T, under string) []string {
	t.Helper()
	page, err := s.raw.ListObjectVersions(t.Context(), &s3.ListObjectVersionsInput{Bucket: &s.Bucket, Prefix: aws.String(prefix(t) + under)})
	check(t, err)
	var keys []string
	for _, v := range page.Versions {
		keys = append(keys, strings.TrimPrefix(*v.Key, prefix(t)))
	}
	for _, v := range page.DeleteMarkers {
		keys = append(keys, strings.TrimPrefix(*v.Key, prefix(t)))
	}
	return keys
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, saying string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), saying) {
		t.Errorf("got error %v, want one saying %q", err, saying)
	}
}

// An exchange is one request passing through the proxy.
type exchange struct {
	*http.Request
	client http.ResponseWriter
	server server
}

// proxy points the AWS configuration at a proxy in front of the server. A
// request for which fault returns false goes through untouched.
func (s server) proxy(t *testing.T, fault func(exchange) bool) {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if x := (exchange{r, w, s}); !fault(x) {
			x.reply(x.forward())
		}
	}))
	t.Cleanup(front.Close)
	behind := s.S3
	behind.Endpoint = front.URL
	behind.Setenv(t, s.Owner)
}

// first applies a fault to the first n requests of a method for keys that end in "file".
func first(n int32, method string, fault func(exchange)) (func(exchange) bool, *atomic.Int32) {
	seen := new(atomic.Int32)
	return func(x exchange) bool {
		if x.Method != method || !strings.HasSuffix(x.URL.Path, "file") || seen.Add(1) > n {
			return false
		}
		fault(x)
		return true
	}, seen
}

// forward sends the request on. It signs it afresh, since a fault may have edited it.
func (x exchange) forward() *httptest.ResponseRecorder {
	body, err := io.ReadAll(x.Body)
	if err != nil {
		x.hangUp()
	}
	request, err := http.NewRequestWithContext(x.Context(), x.Method, x.server.Endpoint+x.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		x.hangUp()
	}
	request.Header = x.Header.Clone()
	request.Header.Del("Content-Length")
	request.Header.Set("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
	owner := aws.Credentials{AccessKeyID: x.server.Owner.AccessKey, SecretAccessKey: x.server.Owner.SecretKey}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	if err := signer.SignHTTP(x.Context(), owner, request, "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now()); err != nil {
		x.hangUp()
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		x.hangUp()
	}
	defer response.Body.Close()
	recorded := httptest.NewRecorder()
	maps.Copy(recorded.Header(), response.Header)
	recorded.WriteHeader(response.StatusCode)
	if _, err := io.Copy(recorded, response.Body); err != nil {
		x.hangUp()
	}
	return recorded
}

func (x exchange) reply(r *httptest.ResponseRecorder) {
	maps.Copy(x.client.Header(), r.Header())
	x.client.WriteHeader(r.Code)
	_, _ = r.Body.WriteTo(x.client)
}

func (x exchange) refuse(status int, code string) {
	x.client.WriteHeader(status)
	fmt.Fprintf(x.client, "<Error><Code>%s</Code></Error>", code)
}

func (exchange) hangUp() { panic(http.ErrAbortHandler) }

// shortenPages makes a listing come two entries at a time.
func (x exchange) shortenPages() (listing bool) {
	query := x.URL.Query()
	if !query.Has("list-type") && !query.Has("versions") {
		return false
	}
	query.Set("max-keys", "2")
	x.URL.RawQuery = query.Encode()
	return true
}

package s3store_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/store"
	"github.com/assaybench/assay/store/s3store"
)

const day = 24 * time.Hour

type note struct {
	Text string `json:"text"`
}

func (note) Kind() store.Kind { return store.Kind{Name: "note", Version: 1} }

func (s server) openStore(t *testing.T) *store.Store {
	t.Helper()
	opened, err := store.Open(t.Context(), s.open(t), store.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, opened.Close()) })
	return opened
}

func (s server) retention(t *testing.T) {
	s.enableVersioning(t)
	t.Run("by Expire", s.expire)
	t.Run("by lifecycle rule", s.lifecycle)
	t.Run("unreadable rules", s.unreadableRules)
	t.Run("but not of evidence", s.documentedPolicy)
}

func (s server) expire(t *testing.T) {
	ctx, now := t.Context(), time.Now()
	s.proxy(t, func(x exchange) bool {
		x.shortenPages()
		return false
	})
	opened := s.openStore(t)
	kept, err := store.Claim(ctx, opened, "kept", note{"durable"})
	check(t, err)
	for _, text := range []string{"untouched", "overwritten", "deleted by hand"} {
		_, err := opened.PutTransient(ctx, []byte(text), now.Add(day))
		check(t, err)
	}
	due := s.remains(t, "transient/")
	for _, key := range []string{due[1], due[1], due[1], due[2]} {
		_, err := s.raw.PutObject(ctx, &s3.PutObjectInput{Bucket: &s.Bucket, Key: aws.String(prefix(t) + key), Body: strings.NewReader("again")})
		check(t, err)
	}
	_, err = s.raw.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.Bucket, Key: aws.String(prefix(t) + due[2])})
	check(t, err)
	later, err := opened.PutTransient(ctx, []byte("due later"), now.Add(9*day))
	check(t, err)
	if before := s.remains(t, "transient/"); len(before) != 9 {
		t.Fatalf("the bucket holds %v, want 8 versions and a delete marker", before)
	}

	if n, err := opened.Expire(ctx, now.Add(day)); n != 3 || err != nil {
		t.Errorf("Expire removed %d records (%v), want 3", n, err)
	}
	if left := s.remains(t, "transient/"); len(left) != 1 || slices.Contains(due, left[0]) {
		t.Errorf("the bucket holds %v, want only the record that is due later", left)
	}
	if left := s.remains(t, ".probe/"); left != nil {
		t.Errorf("opening left behind %v", left)
	}
	_, err = opened.GetTransient(ctx, later)
	check(t, err)
	_, err = store.Get(ctx, opened, kept)
	check(t, err)
}

// rules describes the bucket's lifecycle rules, sorted.
func (s server) rules(t *testing.T) []string {
	t.Helper()
	config, err := s.raw.GetBucketLifecycleConfiguration(t.Context(), &s3.GetBucketLifecycleConfigurationInput{Bucket: &s.Bucket})
	check(t, err)
	var rules []string
	for _, r := range config.Rules {
		text := strings.TrimPrefix(*r.Filter.Prefix, prefix(t)) + " " + string(r.Status)
		if r.Expiration.Days != nil {
			text += fmt.Sprintf(" current=%d", *r.Expiration.Days)
		}
		if r.NoncurrentVersionExpiration != nil {
			text += fmt.Sprintf(" noncurrent=%d", *r.NoncurrentVersionExpiration.NoncurrentDays)
		}
		if aws.ToBool(r.Expiration.ExpiredObjectDeleteMarker) {
			text += " markers"
		}
		rules = append(rules, text)
	}
	slices.Sort(rules)
	return rules
}

func (s server) lifecycle(t *testing.T) {
	ctx := t.Context()
	check(t, s3store.SetRetention(ctx, s.address(t), 30)) // The bucket has no rules yet.
	_, err := s.raw.PutBucketLifecycleConfiguration(ctx, &s3.PutBucketLifecycleConfigurationInput{
		Bucket: &s.Bucket,
		LifecycleConfiguration: &types.BucketLifecycleConfiguration{Rules: []types.LifecycleRule{{
			ID:         aws.String("backups"),
			Status:     types.ExpirationStatusEnabled,
			Filter:     &types.LifecycleRuleFilter{Prefix: aws.String("backups/")},
			Expiration: &types.LifecycleExpiration{Days: aws.Int32(400)},
		}}},
	})
	check(t, err)
	_, err = s.openStore(t).PutTransient(ctx, []byte("log"), time.Now().Add(7*day))
	check(t, err)

	check(t, s3store.SetRetention(ctx, s.address(t)+"other", 5))
	check(t, s3store.SetRetention(ctx, s.address(t), 90))
	check(t, s3store.SetRetention(ctx, s.address(t), 30))
	wantError(t, s3store.SetRetention(ctx, s.address(t), 3), "kept for 7 days")
	wantError(t, s3store.SetRetention(ctx, s.address(t), 0), "not between")
	want := []string{
		".probe/ Enabled current=1 noncurrent=1",
		".probe/ Enabled markers",
		"backups/ Enabled current=400",
		"other/.probe/ Enabled current=1 noncurrent=1",
		"other/.probe/ Enabled markers",
		"other/transient/ Enabled current=5 noncurrent=1",
		"other/transient/ Enabled markers",
		"transient/ Enabled current=30 noncurrent=1",
		"transient/ Enabled markers",
		"transient/7d/ Enabled current=7 noncurrent=1",
	}
	if diff := cmp.Diff(want, s.rules(t)); diff != "" {
		t.Errorf("lifecycle rules (-want +got):\n%s", diff)
	}
	if left := s.remains(t, "transient/7d/"); len(left) != 1 {
		t.Errorf("the rule for 7 days covers %v, want the one record", left)
	}
}

// Writing rules without having read the others would wipe them.
func (s server) unreadableRules(t *testing.T) {
	s.proxy(t, func(x exchange) bool {
		if !x.URL.Query().Has("lifecycle") {
			return false
		}
		if x.Method != http.MethodGet {
			t.Errorf("got a %s of the lifecycle rules", x.Method)
		}
		x.refuse(http.StatusForbidden, "AccessDenied")
		return true
	})
	wantError(t, s3store.SetRetention(t.Context(), s.address(t), 30), "reading the lifecycle rules")
}

// documentedPolicy puts the manual's bucket policy to work.
func (s server) documentedPolicy(t *testing.T) {
	ctx := t.Context()
	manual, err := os.ReadFile("../../docs/s3.md")
	check(t, err)
	policy := string(regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(manual)[1])
	policy = strings.ReplaceAll(policy, "BUCKET/PREFIX/", s.Bucket+"/"+prefix(t))
	_, err = s.raw.PutBucketPolicy(ctx, &s3.PutBucketPolicyInput{Bucket: &s.Bucket, Policy: &policy})
	check(t, err)

	backend := s.open(t)
	opened, err := store.Open(ctx, backend, store.Options{})
	check(t, err)
	var head store.Head
	for i := range 20 { // Enough packs for a compaction.
		ref, err := store.Put(ctx, opened, note{fmt.Sprint(i)})
		check(t, err)
		if i < 2 {
			check(t, opened.SetName(ctx, fmt.Sprint("names/", i), ref.Link()))
			head, err = opened.Journal("ledger").Append(ctx, head, ref.Link())
			check(t, err)
		}
	}
	_, err = opened.PutTransient(ctx, []byte("log"), time.Now())
	check(t, err)
	_, err = opened.Expire(ctx, time.Now())
	check(t, errors.Join(err, opened.Close()))

	files, err := backend.List(ctx, "")
	check(t, err)
	files = slices.DeleteFunc(files, func(f store.File) bool { return strings.HasPrefix(f.Key, "packs/") })
	if len(files) < 6 || len(s.remains(t, "packs/")) >= 20 {
		t.Fatalf("the store has %v and %d packs, want names, entries, an inventory and merged packs", files, len(s.remains(t, "packs/")))
	}
	for _, f := range files {
		wantError(t, backend.Delete(ctx, f.Key), "AccessDenied")
		_, err := s.raw.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.Bucket, Key: aws.String(prefix(t) + f.Key)})
		wantError(t, err, "AccessDenied")
	}
	s.Setenv(t, s.Auditor)
	_, err = s.openStore(t).Verify(ctx, store.VerifyOptions{Heads: []store.Head{head}})
	check(t, err)
}

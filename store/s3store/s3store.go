// Package s3store keeps a store in an S3 bucket, on AWS or on any server that
// enforces conditional writes.
//
// Credentials, region and endpoint come from where the AWS tools look for them:
// the environment (AWS_PROFILE, AWS_ENDPOINT_URL and the rest), the shared
// config and credentials files, and the machine's role unless
// AWS_EC2_METADATA_DISABLED is true. A public bucket needs none, and the machine
// is not asked for its role in order to read one.
//
// Writers need no lock against each other, because every file is created with "If-None-Match: *".
// S3 accepts such a create over a deleted file, so a bucket that holds evidence
// should deny deleting names and journals. docs/s3.md has the policy.
package s3store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/assaybench/assay/store"
)

// Open returns the back end at an address of the form s3://bucket/prefix. The
// bucket must exist, and the prefix may be empty.
//
// Open overlaps two creates of one scratch file, and refuses a server that
// lets both succeed. If the credentials may not write that file, the back end
// reads as usual and refuses every write. A public bucket that is read without
// credentials is tested at the first write instead.
func Open(ctx context.Context, address string) (store.Backend, error) {
	return Options{}.Open(ctx, address)
}

// Options adjust [Open].
type Options struct {
	// Waiting, if set, is given the server's address as each exchange with it begins, and what it
	// returns is called once that has ended, retries included. It may be called concurrently.
	Waiting func(server string) (done func())
}

// Open is [Open] with these options.
func (o Options) Open(ctx context.Context, address string) (store.Backend, error) {
	b, err := connect(ctx, address)
	if err != nil {
		return nil, err
	}
	b.options = o
	defer b.waiting()()
	if aws.IsCredentialsProvider(b.client.Options().Credentials, (*ec2rolecreds.Provider)(nil)) {
		// None are configured, and the SDK's last resort is to ask the machine's metadata service.
		public := s3.New(b.client.Options(), func(o *s3.Options) { o.Credentials = aws.AnonymousCredentials{} })
		if err := b.reach(ctx, public); err == nil {
			b.reader = public
			return b, nil
		} else if status(err) != http.StatusForbidden && status(err) != http.StatusUnauthorized {
			return nil, err
		}
	}
	if err := b.signIn(ctx); err != nil {
		return nil, err
	}
	return b, nil
}

// A bucket is the part of an S3 bucket under one prefix.
type bucket struct {
	// client signs its requests. reader is the same, unless the bucket is public and no credentials are configured.
	client, reader *s3.Client
	options        Options
	name           string
	// prefix is empty or ends in a slash.
	prefix string

	signing  sync.Mutex
	signedIn bool
	// readOnly says why writes are refused, and is nil if they are not.
	readOnly error
}

func (b *bucket) reach(ctx context.Context, client *s3.Client) error {
	if _, err := client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &b.prefix, MaxKeys: aws.Int32(1)}); err != nil {
		return b.failure("opening", "", err)
	}
	return nil
}

func (b *bucket) findCredentials(ctx context.Context) error {
	if _, err := b.client.Options().Credentials.Retrieve(ctx); err != nil {
		return fmt.Errorf("no AWS credentials for s3://%s/%s (set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY): %w", b.name, b.prefix, err)
	}
	return nil
}

// signIn finds the credentials and learns what they may do, unless it has before.
func (b *bucket) signIn(ctx context.Context) (err error) {
	b.signing.Lock()
	defer b.signing.Unlock()
	if b.signedIn {
		return nil
	}
	if err = b.findCredentials(ctx); err == nil {
		err = b.reach(ctx, b.client)
	}
	if err == nil {
		err = b.probe(ctx)
	}
	b.signedIn = err == nil
	return err
}

// mayWrite returns the reason, if there is one, why nothing can be written.
func (b *bucket) mayWrite(ctx context.Context) error {
	if err := b.signIn(ctx); err != nil {
		return err
	}
	return b.readOnly
}

// waiting begins an exchange with the server.
func (b *bucket) waiting() (done func()) {
	if b.options.Waiting == nil {
		return func() {}
	}
	server := "AWS, region " + b.client.Options().Region
	if endpoint, err := url.Parse(aws.ToString(b.client.Options().BaseEndpoint)); err == nil && endpoint.Host != "" {
		server = endpoint.Host // without any login
	}
	return b.options.Waiting(fmt.Sprintf("s3://%s at %s", b.name, server))
}

var (
	bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	// credentialsFirst allows for a secret key with a slash in it.
	credentialsFirst = regexp.MustCompile(`^[^/]*(:.*)?@`)
)

// parseAddress takes the prefix literally, as the AWS command line does.
func parseAddress(address string) (name, prefix string, err error) {
	scheme, rest, _ := strings.Cut(address, "://")
	if credentialsFirst.MatchString(rest) {
		// Quoting this address would print a secret.
		return "", "", errors.New("an S3 address cannot hold credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	}
	name, prefix, _ = strings.Cut(strings.TrimRight(rest, "/"), "/")
	if !strings.EqualFold(scheme, "s3") || !bucketName.MatchString(name) {
		return "", "", fmt.Errorf("%q is not of the form s3://bucket/prefix (a server's own address goes in AWS_ENDPOINT_URL)", address)
	}
	if prefix == "" {
		return name, "", nil
	}
	ambiguous := func(element string) bool { return element == "" || element == "." || element == ".." }
	if slices.ContainsFunc(strings.Split(prefix, "/"), ambiguous) || strings.ContainsAny(prefix, "?#") {
		return "", "", fmt.Errorf(`%q: a prefix cannot hold "?", "#", or an element that is empty, "." or ".."`, address)
	}
	return name, prefix + "/", nil
}

func connect(ctx context.Context, address string) (*bucket, error) {
	name, prefix, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	// The read timeout also runs during an upload, so it has to be the longer one.
	transport := awshttp.NewBuildableClient().WithReadTimeout(15 * time.Minute).
		WithTransportOptions(func(t *http.Transport) { t.ResponseHeaderTimeout = time.Minute })
	settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"), config.WithHTTPClient(transport))
	if err != nil {
		return nil, fmt.Errorf("reading the AWS configuration: %w", err)
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		// Other servers seldom have a DNS name for each bucket, or AWS's newer checksums.
		o.UsePathStyle = o.BaseEndpoint != nil
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = newRetryer()
	})
	return &bucket{client: client, reader: client, name: name, prefix: prefix}, nil
}

// newRetryer adds to the SDK's retries the 409 that S3 gives a create that met
// another write in flight. AWS_MAX_ATTEMPTS overrides the number of attempts.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = 8
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) { return backoff(attempt), nil })
		o.Retryables = append(o.Retryables, retry.RetryableHTTPStatusCode{
			Codes: map[int]struct{}{http.StatusConflict: {}, http.StatusTooManyRequests: {}},
		})
	})
}

func backoff(attempt int) time.Duration { return rand.N(50 * time.Millisecond << min(attempt, 7)) }

// Place implements [store.Backend]. AWS bucket names are global, so the region plays no part.
func (b *bucket) Place(context.Context) (string, error) {
	endpoint := strings.ToLower(strings.TrimRight(aws.ToString(b.client.Options().BaseEndpoint), "/"))
	return cmp.Or(endpoint, "s3:/") + "/" + b.name + "/" + b.prefix, nil
}

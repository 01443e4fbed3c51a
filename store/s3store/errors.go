package s3store

import (
	"errors"
	"fmt"
	"net/http"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
)

// status returns the HTTP status behind an error, or 0 if no reply came.
func status(err error) int {
	if reply, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return reply.HTTPStatusCode()
	}
	return 0
}

// code returns the S3 error code behind an error, if it has one.
func code(err error) string {
	if reply, ok := errors.AsType[smithy.APIError](err); ok {
		return reply.ErrorCode()
	}
	return ""
}

// failure says what was being done to which file and, where it is known, the cure.
func (b *bucket) failure(doing, key string, err error) error {
	var cure string
	switch {
	case code(err) == "NoSuchBucket":
		cure = " (create the bucket first, or check AWS_ENDPOINT_URL)"
	case status(err) == http.StatusMovedPermanently, code(err) == "AuthorizationHeaderMalformed":
		cure = " (set AWS_REGION to the bucket's region)"
	case status(err) == http.StatusForbidden:
		cure = " (check the credentials, and that they have the permissions in docs/s3.md)"
	}
	return fmt.Errorf("%s s3://%s/%s%s: %w%s", doing, b.name, b.prefix, key, err, cure)
}

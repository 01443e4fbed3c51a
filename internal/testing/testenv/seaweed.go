package testenv

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// An S3User is a pair of static credentials.
type S3User struct{ AccessKey, SecretKey string }

// An S3 is a real S3 server on the loopback interface, with one empty bucket.
type S3 struct {
	Endpoint string
	Bucket   string
	// Owner may do anything. Auditor may only read and list.
	Owner, Auditor S3User
}

// Env returns the variables that point an AWS client at this server and no
// other, as user. They take precedence over whatever the machine has configured.
func (s S3) Env(user S3User) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + s.Endpoint,
		"AWS_ENDPOINT_URL_S3=" + s.Endpoint,
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		"AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=" + user.AccessKey,
		"AWS_SECRET_ACCESS_KEY=" + user.SecretKey,
		"AWS_SESSION_TOKEN=",
		"AWS_WEB_IDENTITY_TOKEN_FILE=",
		"AWS_CONTAINER_CREDENTIALS_FULL_URI=",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=",
		"AWS_PROFILE=",
		"AWS_DEFAULT_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
	}
}

// Setenv sets [S3.Env] until the test ends.
func (s S3) Setenv(t testing.TB, user S3User) {
	for _, variable := range s.Env(user) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Seaweed starts SeaweedFS and stops it when the test ends. Starting takes
// about 20 seconds, so let subtests share one server and use a prefix each.
func Seaweed(t testing.TB) S3 {
	t.Helper()
	Slow(t)
	s, stop, err := StartSeaweed(context.Background(), Tool(t, "weed"), shortTempDir(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return s
}

// StartSeaweed is [Seaweed] outside a test. The server keeps its files in dir, whose path must be short.
func StartSeaweed(ctx context.Context, weed, dir string) (s S3, stop func(), _ error) {
	ports, err := freePorts(8)
	if err != nil {
		return S3{}, nil, err
	}
	s = S3{
		Endpoint: "http://127.0.0.1:" + ports[0],
		Bucket:   "evidence",
		Owner:    S3User{"owner", rand.Text()},
		Auditor:  S3User{"auditor", rand.Text()},
	}
	identities := fmt.Sprintf(`{"identities": [
		{"name": "owner", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]},
		{"name": "auditor", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Read", "List"]}]}`,
		s.Owner.AccessKey, s.Owner.SecretKey, s.Auditor.AccessKey, s.Auditor.SecretKey)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		return S3{}, nil, err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return S3{}, nil, err
	}
	defer log.Close()

	server := exec.Command(weed, "-logtostderr", "server", "-dir="+dir,
		"-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-s3", "-s3.config=s3.json", "-s3.iam=false", "-s3.port.iceberg=0", "-filer",
		"-s3.port="+ports[0], "-s3.port.grpc="+ports[1], "-s3.localSocket="+filepath.Join(dir, "s3.sock"),
		"-filer.port="+ports[2], "-filer.port.grpc="+ports[3], "-filer.localSocket="+filepath.Join(dir, "filer.sock"),
		"-master.port="+ports[4], "-master.port.grpc="+ports[5], "-master.volumeSizeLimitMB=256",
		"-volume.port="+ports[6], "-volume.port.grpc="+ports[7], "-volume.max=64", "-volume.minFreeSpace=0")
	// It reads settings from its working directory, $HOME and WEED_* variables.
	server.Dir, server.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	server.Stdout, server.Stderr = log, log
	dieWithParent(server)
	if err := server.Start(); err != nil {
		return S3{}, nil, err
	}
	running, stopped := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer stopped()
		_ = server.Wait() // It only ever ends by being killed, or by failing to start.
	}()
	stop = func() {
		_ = server.Process.Kill()
		<-running.Done()
		// No flag moves these sockets, which are named after the gRPC ports.
		for role, port := range map[string]string{"s3": ports[1], "filer": ports[3], "master": ports[5], "volume": ports[7]} {
			_ = os.Remove("/tmp/seaweedfs-" + role + "-grpc-" + port + ".sock")
		}
	}

	starting, cancel := context.WithTimeout(running, 2*time.Minute)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	if err := s.awaitBucket(starting); err != nil {
		output, _ := os.ReadFile(log.Name())
		stop()
		return S3{}, nil, fmt.Errorf("SeaweedFS did not start: %w\n%s", err, output)
	}
	return s, stop, nil
}

// shortTempDir leaves room in the path for a Unix socket's name.
func shortTempDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "weed")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func freePorts(n int) ([]string, error) {
	ports := make([]string, n)
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // Held until all are chosen, so that they differ.
		_, ports[i], _ = net.SplitHostPort(listener.Addr().String())
	}
	return ports, nil
}

// awaitBucket makes the bucket, and waits until it can hold an object.
func (s S3) awaitBucket(ctx context.Context) error {
	for _, step := range []struct{ method, path, body string }{
		{http.MethodPut, "", ""},
		// The first write makes a volume, upon which the master stalls writes for 15 seconds.
		{http.MethodPut, "/ready", "first"},
		{http.MethodPut, "/ready", "second"},
		{http.MethodDelete, "/ready", ""},
	} {
		for {
			err := s.send(ctx, step.method, step.path, step.body)
			if err == nil {
				break
			}
			select {
			case <-ctx.Done():
				return err
			case <-time.After(100 * time.Millisecond):
			}
		}
	}
	return nil
}

func (s S3) send(ctx context.Context, method, path, body string) error {
	request, err := http.NewRequestWithContext(ctx, method, s.Endpoint+"/"+s.Bucket+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	sum := sha256.Sum256([]byte(body))
	hash := hex.EncodeToString(sum[:])
	request.Header.Set("X-Amz-Content-Sha256", hash)
	owner := aws.Credentials{AccessKeyID: s.Owner.AccessKey, SecretAccessKey: s.Owner.SecretKey}
	if err := v4.NewSigner().SignHTTP(ctx, owner, request, hash, "s3", "us-east-1", time.Now()); err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, request.URL, response.Status)
	}
	return nil
}

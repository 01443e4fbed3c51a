package sshkeys

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/assaybench/assay/internal/input/textfile"
)

const maxKeyFileSize = 1 << 20

// LoadSigner loads a private key file, or a public key file whose key is in the agent
// at SSH_AUTH_SOCK. It calls passphrase, which may be nil, only for an encrypted key
// that the agent does not hold.
func LoadSigner(path string, passphrase func() ([]byte, error)) (ssh.Signer, error) {
	text, err := textfile.Read(path, maxKeyFileSize)
	if err != nil {
		return nil, err
	}
	signer, err := parseSigner(textfile.UnixLines(text), passphrase)
	if err == nil {
		err = checkKey(signer.PublicKey())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return signer, nil
}

func parseSigner(text []byte, passphrase func() ([]byte, error)) (ssh.Signer, error) {
	if public, _, _, _, err := ssh.ParseAuthorizedKey(text); err == nil {
		return fromAgent(public)
	}
	signer, err := ssh.ParsePrivateKey(text)
	locked, ok := errors.AsType[*ssh.PassphraseMissingError](err)
	switch {
	case err == nil:
		return signer, nil
	case !ok:
		return nil, fmt.Errorf("not a usable SSH key (%w); for a hardware key, load it with ssh-add and name its .pub file", err)
	case locked.PublicKey != nil:
		if signer, err := fromAgent(locked.PublicKey); err == nil {
			return signer, nil
		}
	}
	if passphrase == nil {
		return nil, errors.New("the key needs a passphrase; load it with ssh-add")
	}
	secret, err := passphrase()
	if err != nil {
		return nil, fmt.Errorf("reading its passphrase: %w", err)
	}
	if signer, err = ssh.ParsePrivateKeyWithPassphrase(text, secret); err != nil {
		return nil, fmt.Errorf("cannot unlock the key: %w", err)
	}
	return signer, nil
}

// An agentSigner connects for each signature, so that callers have nothing to close.
type agentSigner struct {
	socket string
	key    ssh.PublicKey
}

func fromAgent(key ssh.PublicKey) (ssh.Signer, error) {
	signer := agentSigner{socket: os.Getenv("SSH_AUTH_SOCK"), key: key}
	if signer.socket == "" {
		return nil, errors.New("this is a public key and no agent is running (SSH_AUTH_SOCK); name the private key file")
	}
	connection, err := signer.dial()
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	held, err := agent.NewClient(connection).List()
	if err != nil {
		return nil, fmt.Errorf("listing the agent's keys: %w", err)
	}
	for _, candidate := range held {
		if bytes.Equal(candidate.Blob, key.Marshal()) {
			return signer, nil
		}
	}
	return nil, errors.New("the agent does not hold this key; load it with ssh-add, or name the private key file")
}

func (s agentSigner) dial() (net.Conn, error) {
	connection, err := net.Dial("unix", s.socket)
	if err != nil {
		return nil, fmt.Errorf("reaching the SSH agent: %w", err)
	}
	return connection, nil
}

func (s agentSigner) PublicKey() ssh.PublicKey { return s.key }

func (s agentSigner) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return s.SignWithAlgorithm(random, data, "")
}

func (s agentSigner) SignWithAlgorithm(_ io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	connection, err := s.dial()
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	flags := map[string]agent.SignatureFlags{ssh.KeyAlgoRSASHA256: agent.SignatureFlagRsaSha256, ssh.KeyAlgoRSASHA512: agent.SignatureFlagRsaSha512}[algorithm]
	signature, err := agent.NewClient(connection).SignWithFlags(s.key, data, flags)
	if err != nil {
		return nil, fmt.Errorf("your SSH agent would not sign (%w); unlock it, or load the key again with ssh-add", err)
	}
	return signature, nil
}

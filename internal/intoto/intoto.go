// Package intoto signs in-toto statements in DSSE envelopes with an SSH key, in a form that cosign verifies.
package intoto

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"encoding/asn1"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/big"
	"os"
	"path/filepath"

	"github.com/opencontainers/go-digest"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"golang.org/x/crypto/ssh"
)

type statement[T any] struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     T         `json:"predicate"`
}

type subject struct {
	Name   string                      `json:"name"`
	Digest map[digest.Algorithm]string `json:"digest"`
}

func subjectOf(name string, d digest.Digest) subject {
	return subject{name, map[digest.Algorithm]string{d.Algorithm(): d.Encoded()}}
}

// Sign returns the envelope of a statement about a result, and about the files that carry it.
func Sign[T any](ctx context.Context, key ssh.Signer, predicateType string, predicate T, result digest.Digest, files []string) ([]byte, error) {
	if err := CheckKey(key.PublicKey()); err != nil {
		return nil, err
	}
	said := statement[T]{Type: "https://in-toto.io/Statement/v1", PredicateType: predicateType, Predicate: predicate}
	for _, path := range files {
		sum, err := sumOf(path)
		if err != nil {
			return nil, err
		}
		said.Subject = append(said.Subject, subjectOf(filepath.Base(path), sum))
	}
	said.Subject = append(said.Subject, subjectOf("result", result))
	payload, err := json.Marshal(said)
	if err != nil {
		return nil, err
	}
	enveloper, err := dsse.NewEnvelopeSigner(signer{key})
	if err != nil {
		return nil, err
	}
	envelope, err := enveloper.SignPayload(ctx, "application/vnd.in-toto+json", payload)
	if err != nil {
		return nil, fmt.Errorf("signing: %w", err)
	}
	encoded, err := json.Marshal(envelope)
	return append(encoded, '\n'), err
}

func sumOf(path string) (digest.Digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return digest.SHA256.FromReader(file)
}

// algorithms has, for each type of key, the one that cosign expects.
var algorithms = map[string]string{
	ssh.KeyAlgoED25519: ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256: ssh.KeyAlgoECDSA256, ssh.KeyAlgoRSA: ssh.KeyAlgoRSASHA256,
}

// CheckKey refuses a key whose signatures only SSH can check.
func CheckKey(key ssh.PublicKey) error {
	if algorithms[key.Type()] == "" {
		return fmt.Errorf("a key of type %s cannot sign an attestation; use an Ed25519, RSA or P-256 key, such as ssh-keygen -t ed25519 makes", key.Type())
	}
	return nil
}

// PEM returns a key in the form that cosign reads.
func PEM(key ssh.PublicKey) ([]byte, error) {
	if err := CheckKey(key); err != nil {
		return nil, err
	}
	encoded, err := x509.MarshalPKIXPublicKey(key.(ssh.CryptoPublicKey).CryptoPublicKey())
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: encoded}), err
}

type signer struct{ key ssh.Signer }

func (s signer) KeyID() (string, error) { return ssh.FingerprintSHA256(s.key.PublicKey()), nil }

func (s signer) Sign(_ context.Context, data []byte) (_ []byte, err error) {
	var signature *ssh.Signature
	algorithm := algorithms[s.key.PublicKey().Type()]
	if chooser, ok := s.key.(ssh.AlgorithmSigner); ok {
		signature, err = chooser.SignWithAlgorithm(rand.Reader, data, algorithm)
	} else {
		signature, err = s.key.Sign(rand.Reader, data)
	}
	switch {
	case err != nil:
		return nil, err
	case signature.Format != algorithm:
		return nil, fmt.Errorf("the key signed with %s, not %s; name its private file", signature.Format, algorithm)
	case algorithm != ssh.KeyAlgoECDSA256:
		return signature.Blob, nil
	}
	var point struct{ R, S *big.Int }
	if err := ssh.Unmarshal(signature.Blob, &point); err != nil {
		return nil, err
	}
	return asn1.Marshal(point)
}

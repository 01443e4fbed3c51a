// Package sshkeys signs and verifies in the format of "ssh-keygen -Y", and reads
// its allowed_signers files.
package sshkeys

import (
	"bytes"
	"crypto/rsa"
	"errors"
	"fmt"
	"strings"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"
)

const (
	armorStart       = "-----BEGIN SSH SIGNATURE-----"
	armorEnd         = "-----END SSH SIGNATURE-----"
	maxSignatureSize = 64 << 10
	minRSABits       = 2048
)

// Sign returns an armored signature of message, valid only in namespace.
func Sign(signer ssh.Signer, namespace string, message []byte) (string, error) {
	signature, err := sshsig.Sign(bytes.NewReader(message), signer, sshsig.HashSHA512, namespace)
	if err != nil {
		return "", fmt.Errorf("signing: %w", err)
	}
	armored := string(sshsig.Armor(signature))
	// An agent may answer with a weaker algorithm than it was asked for.
	if _, err := Verify(armored, namespace, message); err != nil {
		return "", fmt.Errorf("signing: %w", err)
	}
	return armored, nil
}

// Verify checks that a signature is of message in namespace, and returns the key
// that made it. Whether that key is trusted is a question for a [Roster].
func Verify(armored, namespace string, message []byte) (ssh.PublicKey, error) {
	armored = strings.TrimSpace(armored)
	if len(armored) > maxSignatureSize || !strings.HasPrefix(armored, armorStart) ||
		!strings.HasSuffix(armored, armorEnd) || strings.Count(armored, "-----") != 4 {
		return nil, errors.New("this is not one SSH signature, as ssh-keygen -Y sign writes it")
	}
	signature, err := sshsig.Unarmor([]byte(armored))
	if err != nil {
		return nil, fmt.Errorf("the signature is damaged: %w", err)
	}
	if namespace == "" || signature.Namespace != namespace {
		return nil, fmt.Errorf("the signature is for the namespace %q, not %q", signature.Namespace, namespace)
	}
	if err := checkKey(signature.PublicKey); err != nil {
		return nil, err
	}
	if err := sshsig.Verify(bytes.NewReader(message), signature, signature.PublicKey, signature.HashAlgorithm, namespace); err != nil {
		return nil, fmt.Errorf("the signature is not of this content: %w", err)
	}
	return signature.PublicKey, nil
}

func checkKey(key ssh.PublicKey) error {
	if _, ok := key.(*ssh.Certificate); ok {
		return errors.New("SSH certificates are not supported; use the key itself")
	}
	weak := key.Type() == "ssh-dss"
	if plain, ok := key.(ssh.CryptoPublicKey); ok {
		if key, ok := plain.CryptoPublicKey().(*rsa.PublicKey); ok {
			weak = key.N.BitLen() < minRSABits
		}
	}
	if weak {
		return fmt.Errorf("DSA keys and RSA keys under %d bits are too weak; make one with ssh-keygen -t ed25519", minRSABits)
	}
	return nil
}

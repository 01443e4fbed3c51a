package main

import (
	"errors"
	"fmt"
	"os"

	"filippo.io/age"
	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/term"

	"github.com/assaybench/assay/internal/sshkeys"
)

// signer loads the SSH key that --key names.
func (a *app) signer() (ssh.Signer, error) {
	if a.key == "" {
		return nil, errors.New("this step is signed; pass your SSH key with --key or ASSAY_KEY (the .pub file, if the key is in your agent)")
	}
	return sshkeys.LoadSigner(a.key, func() ([]byte, error) {
		terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
		if err != nil {
			return nil, errors.New("there is no terminal to ask for its passphrase; add the key to your agent")
		}
		defer terminal.Close()
		fmt.Fprintf(terminal, "Passphrase for %q: ", a.key)
		defer fmt.Fprintln(terminal)
		return term.ReadPassword(int(terminal.Fd()))
	})
}

func (a *app) keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen FILE",
		Short: "Make the age key of a custodian or reviewer",
		Long: `Keygen writes a new age key, as age-keygen would, and prints its public half.
List that under keyholders in the policy, and pass the file with --identity.`,
		Example: "  assay custody keygen custodian.key",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			key, err := age.GenerateX25519Identity()
			if err != nil {
				return err
			}
			public := key.Recipient().String()
			if err := createFile(args[0], "# public key: "+public+"\n"+key.String()+"\n", 0o600); err != nil {
				return err
			}
			return emit(a, map[string]string{"keyholder": public}, func(p page) { p.line("%s", public) })
		},
	}
}

// createFile never overwrites.
func createFile(path, text string, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists already; move it away or choose another place", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close())
}

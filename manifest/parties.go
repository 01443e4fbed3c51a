package manifest

// Parties names those who stand outside an admission's store. If it names anyone, every
// event that decides the admission must be signed. It is zero in a policy of the first release.
type Parties struct {
	// Owners is an allowed_signers file's text. One of them must sign what is registered.
	Owners string `json:"owners,omitempty"`
	// Witnesses cosign the ledger, so that it can have only one history. They know it as Origin.
	Witnesses []Witness `json:"witnesses,omitempty"`
	Origin    string    `json:"origin,omitempty"`
	// Quorum is how many of them must cosign: more than half. Zero means all.
	Quorum int `json:"quorum,omitempty"`
}

// A Witness is a server that speaks c2sp.org/tlog-witness.
type Witness struct {
	// Key is its verifier key, as NAME+HASH+KEY.
	Key string `json:"key"`
	URL string `json:"url"`
}

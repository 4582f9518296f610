package wire

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
	"net"
	"slices"
)

// ErrWrongKey means that the other end does not hold a pinned key.
var ErrWrongKey = errors.New("its key is not the one in the study file")

// Identity is a key in the form that TLS needs.
type Identity struct{ certificate tls.Certificate }

// NewIdentity wraps a key in a self-signed certificate, of which only the key is ever checked.
func NewIdentity(key ed25519.PrivateKey) (Identity, error) {
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return Identity{tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}}, err
}

// Config returns a TLS 1.3 configuration, for either end, that accepts only the pinned keys.
func (id Identity) Config(pinned ...ed25519.PublicKey) *tls.Config {
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{id.certificate},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		// Pinning replaces the certificate chain. TLS still proves that the peer holds the key.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			peer := PeerKey(state)
			if !slices.ContainsFunc(pinned, func(key ed25519.PublicKey) bool { return key.Equal(peer) }) {
				return ErrWrongKey
			}
			return nil
		},
	}
}

// Client starts TLS with the holder of a key. It names the address's host, since firewalls filter by that name.
func (id Identity) Client(conn net.Conn, address string, pinned ed25519.PublicKey) *tls.Conn {
	config := id.Config(pinned)
	config.ServerName, _, _ = net.SplitHostPort(address)
	return tls.Client(conn, config)
}

// PeerKey returns the key that the other end presented, or nil if it was not an Ed25519 key.
func PeerKey(state tls.ConnectionState) ed25519.PublicKey {
	if len(state.PeerCertificates) == 0 {
		return nil
	}
	key, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
	return key
}

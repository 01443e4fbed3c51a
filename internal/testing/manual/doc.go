// Package manual holds the tests that keep the documentation true of the product.
package manual

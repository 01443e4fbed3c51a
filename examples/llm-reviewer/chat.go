//go:build cgo

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/manifest"
)

const (
	maxRequests   = 5
	longestWait   = time.Minute
	maxReplyBytes = 4 << 20
)

// naturalEnds are what servers call an answer that the model itself ended.
var naturalEnds = []string{"stop", "eos", "eos_token"}

// client follows no redirect, so the code and the key go only where they were sent.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// A chat is an endpoint for chat completions.
type chat struct {
	url, model, key string
	// window is the model's context in tokens, if it is known.
	window uint32
	// The prices are for a million tokens.
	inputPrice, outputPrice float64
}

func newChat(getenv func(string) string) (chat, error) {
	base, err := url.Parse(getenv("LLM_URL"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return chat{}, errors.New("set LLM_URL to the http or https address that comes before /chat/completions")
	}
	c := chat{url: base.JoinPath("chat/completions").String(), model: getenv("LLM_MODEL"), key: getenv("LLM_KEY")}
	if c.model == "" {
		return chat{}, errors.New("set LLM_MODEL to the model's exact version")
	}
	window, err := strconv.ParseUint(cmp.Or(getenv("LLM_CONTEXT_TOKENS"), "0"), 10, 32)
	if c.window = uint32(window); err != nil {
		return chat{}, errors.New("set LLM_CONTEXT_TOKENS to the size of the model's context, such as 32768")
	}
	input, output := getenv("LLM_INPUT_PRICE"), getenv("LLM_OUTPUT_PRICE")
	if input == "" && output == "" {
		return c, nil
	}
	var inputErr, outputErr error
	c.inputPrice, inputErr = strconv.ParseFloat(input, 64)
	c.outputPrice, outputErr = strconv.ParseFloat(output, 64)
	if sane := min(c.inputPrice, c.outputPrice) >= 0 && c.inputPrice+c.outputPrice < 1e6; !sane || cmp.Or(inputErr, outputErr) != nil {
		return chat{}, errors.New("set both LLM_INPUT_PRICE and LLM_OUTPUT_PRICE to the price of a million tokens, such as 2.50")
	}
	return c, nil
}

func (c chat) priced() bool { return c.inputPrice+c.outputPrice > 0 }

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type request struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
}

type choice struct {
	Message      message `json:"message"`
	FinishReason string  `json:"finish_reason"`
}

type usage struct {
	PromptTokens     uint32 `json:"prompt_tokens"`
	CompletionTokens uint32 `json:"completion_tokens"`
}

type completion struct {
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage"`
}

// ask returns the model's answer. The cost stands even beside an error.
func (c chat) ask(ctx context.Context, instructions, question string) (string, manifest.Cost, error) {
	body, err := json.Marshal(request{c.model, []message{{"system", instructions}, {"user", question}}})
	if err != nil {
		return "", 0, err
	}
	response, err := c.post(ctx, body)
	if err != nil {
		return "", 0, err
	}
	defer response.Body.Close()
	// The body of an error may repeat the key or the code, so it is not quoted.
	if response.StatusCode != http.StatusOK {
		return "", 0, fmt.Errorf("the endpoint answered with status %d", response.StatusCode)
	}
	var reply completion
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(&reply); err != nil || len(reply.Choices) == 0 {
		return "", 0, errors.New("the endpoint's reply is not a chat completion")
	}

	var cost manifest.Cost
	if used := reply.Usage; used != nil {
		// A price for a million tokens is also the price of one, in millionths.
		cost = manifest.Cost(math.Ceil(float64(used.PromptTokens)*c.inputPrice + float64(used.CompletionTokens)*c.outputPrice))
	} else if c.priced() {
		return "", 0, errors.New("the endpoint reports no usage, so the cost is unknown; unset the prices")
	}
	if reason := reply.Choices[0].FinishReason; !slices.Contains(naturalEnds, reason) {
		return "", cost, fmt.Errorf("%w: the answer ended early (%.20q)", assay.ErrModel, reason)
	}
	return reply.Choices[0].Message.Content, cost, checkWhole(instructions+question, reply.Usage, c.window)
}

// post waits and tries again while the endpoint says that it is busy.
func (c chat) post(ctx context.Context, body []byte) (*http.Response, error) {
	for made := 1; ; made++ {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		if c.key != "" {
			request.Header.Set("Authorization", "Bearer "+c.key)
		}
		response, err := client.Do(request)
		if err != nil {
			return nil, fmt.Errorf("no reply from the endpoint: %w", errors.Unwrap(err)) // the wrapper holds the whole URL
		}
		busy := response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable
		if !busy || made == maxRequests {
			return response, nil
		}
		response.Body.Close()
		wait := time.Second << made
		if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err == nil {
			wait = time.Duration(seconds) * time.Second
		}
		select {
		case <-time.After(min(wait, longestWait)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

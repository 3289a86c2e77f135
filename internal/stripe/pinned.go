package stripe

// Pinned is what Pin returned, in a form that only this module can make. A
// function that takes one runs between its caller's Pin and Unpin.
type Pinned struct{ Stripe uint }

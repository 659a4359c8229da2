// Openapi prints the API's OpenAPI document, from which the console's types are generated.
package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"bitween/internal/api"
)

func main() {
	reply := httptest.NewRecorder()
	new(api.Server).Handler().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	fmt.Println(reply.Body)
}

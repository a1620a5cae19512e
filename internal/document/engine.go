package document

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"tabproof/verify"
)

// maxEngineMemory bounds PDFium's heap. The file itself stays outside it.
const maxEngineMemory = 256 << 20

var errDamagedPDF = verify.Errorf(reasonDamaged, "the PDF is damaged and cannot be read; download it again, or ask for another copy")

// engine is one PDF open in PDFium, which runs as WebAssembly with no files and
// no output. It starts at its first use, and ends with that call's context.
// Each read has its own, so a file that crashes one harms no other.
type engine struct {
	data  []byte
	cache func() wazero.CompilationCache

	stop     context.CancelFunc
	deadline *time.Timer
	pool     pdfium.Pool
	pdfium   pdfium.Pdfium
	document references.FPDF_DOCUMENT
	hasForm  bool
}

func (e *engine) start(ctx context.Context) (err error) {
	if e.document != "" {
		return nil
	}
	const wasmPageBytes = 64 << 10
	running, stop := context.WithCancel(ctx)
	e.stop = stop
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxEngineMemory / wasmPageBytes).
		WithCloseOnContextDone(true)
	compile := func(config wazero.RuntimeConfig) (pdfium.Pool, error) {
		return webassembly.Init(webassembly.Config{
			Context:       experimental.WithCompilationWorkers(running, min(runtime.GOMAXPROCS(0), 4)),
			MaxTotal:      1,
			RuntimeConfig: config,
			// By default the engine would see the whole disk, and print to standard output, where
			// it would corrupt MCP's messages.
			FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		})
	}
	if e.pool, err = compile(config.WithCompilationCache(e.cache())); err != nil && ctx.Err() == nil {
		// The cache may be corrupt or the disk full. Compiling without it is slower, but works.
		e.pool, err = compile(config)
	}
	if err == nil {
		e.pdfium, err = e.pool.GetInstanceWithContext(running)
	}
	if err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return verify.Errorf(reasonEngine, "the PDF engine did not start: %v; check that this machine has 400 MB of memory free", err)
	}

	e.deadline = time.AfterFunc(parseLimit, stop)
	opened, err := e.pdfium.OpenDocument(&requests.OpenDocument{FileReader: bytes.NewReader(e.data), FileReaderSize: int64(len(e.data))})
	if err != nil {
		return e.explain(ctx, err)
	}
	e.document = opened.Document
	form, err := e.pdfium.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: e.document})
	if err != nil {
		return e.explain(ctx, err)
	}
	e.hasForm = form.FormType != enums.FPDF_FORMTYPE_NONE
	return nil
}

// close drops the whole sandbox, so nothing inside it needs closing first.
func (e *engine) close() {
	if e.deadline != nil {
		e.deadline.Stop()
	}
	if e.pool != nil {
		_ = e.pool.Close()
	}
	if e.stop != nil {
		e.stop()
	}
}

// explain turns a failure inside PDFium into what the caller can do about it.
func (e *engine) explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !e.deadline.Stop():
		return verify.Errorf(reasonTooLarge, "the PDF took over %v to read; ask for fewer pages", parseLimit)
	case errors.Is(err, pdfiumerrors.ErrPassword), errors.Is(err, pdfiumerrors.ErrSecurity):
		return verify.Errorf(reasonEncrypted, "the PDF is encrypted and needs a password; ask the person for a copy without one")
	case e.document == "":
		return errDamagedPDF
	}
	// Once a file is open, PDFium fails only by aborting, as it does when out of memory.
	return verify.Errorf(reasonTooLarge, "a page of the PDF needs over %d MiB to unpack, or is damaged; ask for other pages", maxEngineMemory>>20)
}

func (e *engine) pageCount(ctx context.Context) (int, error) {
	if err := e.start(ctx); err != nil {
		return 0, err
	}
	count, err := e.pdfium.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: e.document})
	switch {
	case err != nil:
		return 0, e.explain(ctx, err)
	case count.PageCount < 1:
		return 0, errDamagedPDF
	case count.PageCount > maxPages:
		return 0, verify.Errorf(reasonTooLarge, "the PDF claims %d pages, over the limit of %d; ask for a part of it", count.PageCount, maxPages)
	}
	return count.PageCount, nil
}

// page reads page n, counted from 1.
func (e *engine) page(ctx context.Context, n int) (pdfPage, error) {
	if err := e.start(ctx); err != nil {
		return pdfPage{}, err
	}
	page, err := e.readPage(requests.Page{ByIndex: &requests.PageByIndex{Document: e.document, Index: n - 1}})
	switch {
	case errors.Is(err, pdfiumerrors.ErrPage):
		return pdfPage{lack: lackDamaged}, nil
	case err != nil:
		return pdfPage{}, e.explain(ctx, err)
	}
	return page, nil
}

func (e *engine) readPage(page requests.Page) (pdfPage, error) {
	if e.hasForm {
		// What was typed into a form is not in the page's text until it is flattened.
		if _, err := e.pdfium.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: page}); err != nil {
			return pdfPage{}, err
		}
	}
	drawn := drawing{pdfium: e.pdfium, page: page}
	if err := drawn.survey(); err != nil {
		return pdfPage{}, err
	}
	loaded, err := e.pdfium.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return pdfPage{}, err
	}
	read, err := textPage{e.pdfium, loaded.TextPage}.read()
	if err != nil {
		return pdfPage{}, err
	}
	read.gaps = append(read.gaps, drawn.gaps(read.text)...)
	_, err = e.pdfium.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return read, err
}

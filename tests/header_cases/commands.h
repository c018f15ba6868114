/// @file
/// Commands, Markdown and HTML.

/// \brief Sections.
/// \details The details.
/// \tparam T A type.
/// \param[in] x,y Two inputs.
/// \param[out] z An output
///        on two lines.
/// \retval 0 Success.
/// \returns A status.
/// \throws Error When it fails.
/// \pre Aligned. \post Filled.
/// \note Take note.
/// \warning Be warned.
/// \attention Pay attention.
/// \remark A remark.
/// \since Version two.
/// \deprecated Use another.
/// \todo Finish it.
/// \bug It leaks.
/// \author Somebody.
/// \date Yesterday.
/// \version Three.
/// \copyright Nobody.
/// \invariant Sorted.
/// \par Cost
/// Linear.
/// \sa inline_words
template <class T> int paragraphs(T x, T y, T* z);

/// Uses \p code, \c more, \a argument, \e stress, \em emphasis and \b bold.\n Then
/// \ref paragraphs "a titled link", \link Later its words \endlink, #Later and %Later.
/// Escapes: \@ \\ \& \$ \# \< \> \% and me@example.org.
void inline_words();

/// \param x
/// \parblock
/// First paragraph.
///
/// Second paragraph.
/// \endparblock
void parblock(int x);

/// Lists:
/// - dash
///   - nested
///
/// -# numbered
/// -# again
///
/// \li item
/// \arg argument
///
/// | Head | Other |
/// |------|-------|
/// | cell | value |
void lists();

/// Code:
/// \code{.py}
/// @decorated
/// print("\note")
/// \endcode
/// \verbatim
///   \param untouched
/// \endverbatim
/// ```
/// fenced(\brief);
/// ```
/// And `\return` in ticks.
void code();

/// Scales by \f$ \frac{1}{\sqrt{d}} \f$, then \f[ a_i^2 \f] and
/// \f{align*}{ m &= \max_i x_i \f}
void formulas();

/// <b>Bold <em>nested</em></b>, x<sub>0</sub>, <tt>mono</tt>, <a href="https://example.org">link</a>.
/// <ul><li>one<li>two</ul>
/// <table><tr><th>head<tr><td>cell</table>
/// <pre>
///   kept   apart
/// </pre>
/// <!-- unseen -->
/// An Array<T> and a < b &amp; c.
void html();

/// <summary>An XML summary.</summary>
/// <param name="x">An XML parameter.</param>
/// <returns>An XML result.</returns>
int xml(int x);

/// Switches leave no words. \callgraph \hideinitializer
/// \addindex unseen
/// \anchor spot
/// \latexonly Only in print. \endlatexonly
void switches();

/// \param nosuch Still shown.
/// \tparam Nor Is this lost.
void misnamed(int x);

/// @sync Then @pair{left,right} and @twice{x\, y}.
void aliases();

/// @rst
/// Embedded ``reST``, where @sync
/// @endrst
void embedded();

struct Later {};

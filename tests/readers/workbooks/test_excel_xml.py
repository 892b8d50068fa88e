import datetime as dt

from workbook_files import formulas_of, raised_texts, styles_of, texts_of, values_of

from cellsense.readers import read_workbook

FILE = """<?xml version="1.0" encoding="GBK"?>
<?mso-application progid="Excel.Sheet"?>
<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
  xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet">
 <Styles>
  <Style ss:ID="head"><Font ss:Bold="1"/><Interior ss:Color="#DDEEFF"/></Style>
  <Style ss:ID="share"><NumberFormat ss:Format="Percent"/></Style>
 </Styles>
 <Worksheet ss:Name="销售">
  <Table>
   <Column ss:Index="2" ss:StyleID="share"/>
   <Row ss:StyleID="head">
    <Cell ss:MergeAcross="1"><Data ss:Type="String">地区</Data></Cell>
    <Cell><ss:Data ss:Type="String"><Font>Area</Font><Sup>1</Sup></ss:Data>
     <Comment><ss:Data>Check</ss:Data></Comment></Cell>
   </Row>
   <Row ss:Index="3" ss:Hidden="1">
    <Cell><Data ss:Type="DateTime">2024-02-29T00:00:00.000</Data></Cell>
    <Cell><Data ss:Type="Number">0.185</Data></Cell>
    <Cell ss:Index="4" ss:Formula="=RC[-2]+R3C2"/>
   </Row>
  </Table>
 </Worksheet>
 <Worksheet ss:Name="Secret">
  <Table><Row><Cell><Data ss:Type="Number">1</Data></Cell></Row></Table>
  <WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions>
 </Worksheet>
</Workbook>
""".encode("gbk")


def test_cells_are_placed_and_typed():
    [sheet] = read_workbook(FILE).sheets
    expected = {"A1": "地区", "C1": "Area", "A3": dt.date(2024, 2, 29), "B3": 0.185, "D3": 0.37}
    assert (sheet.name, values_of(sheet)) == ("销售", expected)
    assert (sheet.merges.tolist(), formulas_of(sheet)) == ([[0, 0, 1, 2]], {"D3": "B3+$B$3"})


def test_formatting_and_what_is_hidden_are_reported():
    workbook = read_workbook(FILE)
    [sheet] = workbook.sheets
    assert (styles_of(sheet)["C1"].bold, texts_of(sheet)["B3"]) == (True, "18.50%")
    assert (raised_texts(sheet), sheet.row_lines.hidden) == (["1"], {2})
    assert workbook.hidden_sheets == ("Secret",)
